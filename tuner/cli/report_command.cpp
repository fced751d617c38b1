// `tune report`: tables, or a page with charts.
#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "harness/client/interrupt.hpp"
#include "results/report/group_keys.hpp"
#include "results/report/html/page.hpp"
#include "results/report/report.hpp"
#include "results/store/redaction.hpp"
#include "tuner/cli/commands.hpp"
#include "tuner/cli/option_table.hpp"
#include "tuner/cli/run_arguments.hpp"
#include "tuner/cli/terminal_text.hpp"

namespace tune {
namespace {

struct Format {
  const char* name;
  const char* extension;
  std::string (*write)(const Document&, const PageRuns&);
};

constexpr std::array<Format, 5> formats{{
    {"html", ".html", as_html},
    {"markdown", ".md", [](const Document& document, const PageRuns&) { return as_markdown(document); }},
    {"csv", ".csv", [](const Document& document, const PageRuns&) { return as_csv(document); }},
    {"latex", ".tex", [](const Document& document, const PageRuns&) { return as_latex(document); }},
    {"table", ".txt", [](const Document& document, const PageRuns&) { return as_terminal_text(document); }},
}};

const Format& format_for(const std::string& asked, const std::string& out) {
  std::vector<std::pair<std::string, std::string>> extensions;
  extensions.reserve(formats.size());
  for (const Format& format : formats) extensions.emplace_back(format.name, format.extension);
  const std::string name = choose_format(asked, out, extensions, out.empty() ? "table" : "");
  return *std::ranges::find_if(formats, [&](const Format& format) { return name == format.name; });
}

std::string checked_date(const std::string& text) {
  std::string shape = text;
  std::ranges::replace_if(shape, [](unsigned char c) { return std::isdigit(c) != 0; }, '0');
  if (shape != "0000-00-00") throw InputError("'{}' is not a date like 2026-12-31", shorten(text, 80));
  return text;
}

void add_selection(CommandLine& line, Selection& selection) {
  line.add_option("--where", "KEY=A,B", "Only runs with one of these values; * matches anything",
                  [&selection](const std::string& text) {
                    const std::size_t equals = text.find('=');
                    if (equals == std::string::npos)
                      throw InputError("'{}' is not KEY=VALUE", shorten(text, 80));
                    // A machine's label may itself hold a comma.
                    Filter filter{std::string(trim(text.substr(0, equals))),
                                  split(text.substr(equals + 1), ',')};
                    if (filter.patterns.size() > 1) filter.patterns.push_back(text.substr(equals + 1));
                    selection.filters.push_back(filter);
                  });
  line.add_option("--plugin", "NAME", "As --where plugin=NAME", [&selection](const std::string& text) {
    selection.filters.push_back({"plugin", split(text, ',')});
  });
  line.add_option("--machine", "NAME", "Only machines whose label holds this",
                  [&selection](const std::string& text) {
                    selection.filters.push_back({"machine", {text, "*" + text + "*"}});
                  });
  line.add_option("--since", "DATE", "Only runs from this day on",
                  [&selection](const std::string& text) { selection.since = checked_date(text); });
  line.add_option("--until", "DATE", "Only runs up to this day",
                  [&selection](const std::string& text) { selection.until = checked_date(text); });
}

void add_layout(CommandLine& line, Layout& layout, std::vector<std::string>& tables) {
  line.add_option("--rows", "KEY,...", "Of the overview (plugin,problem)",
                  [&layout](const std::string& text) { layout.rows = split(text, ','); });
  line.add_text("--columns", "KEY", "Of the overview (machine)", layout.columns);
  line.add_text("--value", "NAME", join(value_names(), ", ") + " (the first)", layout.value);
  line.add_text("--against", "COLUMN|default", "Add ratios to this column, or to each run's default",
                layout.against);
  line.add_option("--table", "NAME,...", "overview, winners, costs (all; for CSV, the first)",
                  [&tables](const std::string& text) {
                    const std::vector<std::string> known{"overview", "winners", "costs"};
                    for (const std::string& name : split(text, ',')) {
                      if (std::ranges::count(known, name) == 0)
                        throw InputError("{}", unknown_name("table", name, known));
                      tables.push_back(name);
                    }
                  });
}

void refuse_idle_flags(const CommandLine& line, std::string_view format,
                       const std::vector<std::string>& tables, bool has_baseline) {
  if (!has_baseline) line.refuse({"--strict"}, "without --baseline");
  if (!has_baseline && format != "html")
    line.refuse({"--threshold"}, "without --baseline or the html format's charts");
  if (format != "html") line.refuse({"--details"}, "but in the html format");
  if (!tables.empty() && std::ranges::count(tables, "overview") == 0)
    line.refuse({"--rows", "--columns", "--value", "--against"}, "without the table overview");
}

}  // namespace

int report_command(const Arguments& arguments) {
  Paths paths;
  std::string asked_format;
  std::string out;
  std::string title;
  std::string baseline;
  bool overwrite = false;
  Privacy privacy = Privacy::standard;
  Selection selection;
  Layout layout;
  std::vector<std::string> tables;
  CompareOptions comparing;
  PageRuns page;
  CommandLine line("tune report", "Writes tables of runs, or one HTML page with charts.",
                   "A key is plugin, problem, method, machine, backend, kind, date, commit, driver, "
                   "compiler, host,\na setting's name, or tag.NAME.");
  line.add_paths("RUN", "Run files or folders", paths);
  line.add_text("--format", "NAME", "html, markdown, csv, latex or table (by the name of --out)",
                asked_format);
  line.add_text("--out", "FILE", "Where to write (standard output)", out);
  add_selection(line, selection);
  add_layout(line, layout, tables);
  line.add_text("--baseline", "RUN", "Start with the verdicts against this file or folder", baseline);
  add_compare_options(line, comparing);
  line.add_text("--title", "TEXT", "Of the report", title);
  line.add_option("--details", "N", "Runs that get charts of their own on the page (40)",
                  [&](const std::string& text) { page.details = parse_count(text, 0); });
  add_privacy(line, privacy);
  add_overwrite(line, overwrite);
  line.parse(arguments);
  const Format& format = format_for(asked_format, out);
  if (tables.empty() && format.name == std::string_view("csv")) tables = {"overview"};
  refuse_idle_flags(line, format.name, tables, !baseline.empty());
  Destination destination(out, overwrite);

  // Leaving a damaged run out of a verdict could hide a regression.
  History history = read_some(paths, baseline.empty());
  History before = baseline.empty() ? History() : read_some({baseline});
  page.entries = selected(history.all(), selection);
  const Entries new_entries = selected(history.with_unfinished(), selection);
  const Entries old_entries =
      baseline.empty() ? Entries() : selected(before.all(), {selection.filters, "", ""});
  prepare_to_show({&before, &history}, privacy);
  page.threshold = comparing.threshold;
  page.read = [&](const Entry& entry) {
    throw_if_interrupted();
    try {
      return read_whole(entry);
    } catch (const InputError& error) {
      remark(fmt::format("warning: only its winner is shown: {}", error.what()));
      return entry.run;
    }
  };

  Document document = report_document(page.entries, layout, page.read, tables);
  if (!title.empty()) document.title = title;
  if (!baseline.empty()) {
    document.tables.insert(document.tables.begin(),
                           comparison_table(compare_runs(old_entries, new_entries, comparing, page.read)));
    document.method += " " + comparison_method(comparing);
  }
  destination.write(format.write(document, page));
  return exit_done;
}

}  // namespace tune
