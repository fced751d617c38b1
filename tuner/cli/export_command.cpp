// `tune export`: winners to ship, or runs in other tools' formats.
#include "base/error.hpp"
#include "results/formats/exports.hpp"
#include "results/formats/shipment.hpp"
#include "results/store/identity.hpp"
#include "results/store/run_file.hpp"
#include "tuner/cli/commands.hpp"
#include "tuner/cli/run_arguments.hpp"
#include "tuner/engine/provenance.hpp"

namespace tune {
namespace {

// A T4 file holds one run.
void export_t4(const Entries& newest, const std::filesystem::path& out) {
  std::error_code unreadable;
  if (newest.size() == 1 && !is_directory(out, unreadable)) {
    deliver(out, t4_json(read_whole(*newest.front())));
    return;
  }
  if (out.empty() || names_a_file(out))
    throw InputError("a T4 file holds one run, so for these {} --out must be a folder", newest.size());
  for (const Entry* entry : newest)
    deliver(out / (series_file_stem(entry->run.header) + ".t4.json"), t4_json(read_whole(*entry)));
}

}  // namespace

int export_command(const Arguments& arguments) {
  Paths paths;
  std::string format;
  std::string out;
  CommandLine line("tune export", "Writes the newest run of each problem and machine in another format.");
  line.add_paths("RUN", "Run files or folders", paths);
  line.add_text("--format", "NAME",
                "header or toml (winners, to ship), t4 (every trial), benchmark (Google Benchmark's JSON)",
                format);
  line.add_text("--out", "PATH", "Where to write (standard output)", out);
  line.parse(arguments);
  format =
      choose_format(format, out, {{"header", ".hpp"}, {"toml", ".toml"}, {"t4", ""}, {"benchmark", ""}}, "");

  const History history = read_some(paths);
  if (format == "header") deliver(out, winners_header(shipments(history.all(), read_whole, remark)));
  if (format == "toml") deliver(out, winners_toml(shipments(history.all(), read_whole, remark)));
  if (format == "t4") export_t4(newest_runs(history.all()), out);
  if (format == "benchmark") deliver(out, benchmark_json(history.all()));
  return exit_done;
}

}  // namespace tune
