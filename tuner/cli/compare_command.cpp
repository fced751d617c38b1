// `tune compare`: judges new runs against a baseline.
#include "results/compare/comparison_files.hpp"
#include "results/report/report.hpp"
#include "tuner/cli/commands.hpp"
#include "tuner/cli/run_arguments.hpp"

namespace tune {

int compare_command(const Arguments& arguments) {
  std::string baseline;
  std::string fresh;
  std::string format;
  std::string out;
  bool json = false;
  Standard standard;
  CommandLine line(
      "tune compare",
      "Judges new runs against a baseline. Exits with 1 if one is slower, missing or now wrong.");
  line.add_positional("BASELINE", "A run file or a folder", baseline, true);
  line.add_positional("NEW", "A run file or a folder", fresh, true);
  add_standard(line, standard);
  line.add_text("--format", "NAME", "table, markdown, json or junit (by the name of --out, or table)",
                format);
  line.add_text("--out", "FILE", "Write that there, and print the table", out);
  line.add_switch("--json", "As --format json", json);
  line.parse(arguments);
  format =
      choose_format(json ? "json" : format, out,
                    {{"table", ".txt"}, {"markdown", ".md"}, {"json", ".json"}, {"junit", ".xml"}}, "table");

  const History before = read_some({baseline});
  const History after = read_complete({fresh});
  const Comparison comparison = compare_runs(before.all(), after.all(), standard);
  const Document document = comparison_document(comparison);
  deliver(out, format == "json"       ? comparison_json(comparison, {})
               : format == "junit"    ? comparison_junit(comparison, {})
               : format == "markdown" ? as_markdown(document)
                                      : as_terminal_text(document));
  if (!out.empty() && out != "-") print_result(as_terminal_text(document));
  return comparison.fails() ? exit_bad_answer : exit_done;
}

}  // namespace tune
