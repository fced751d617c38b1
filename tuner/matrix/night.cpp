// One night of a matrix.
#include "tuner/matrix/night.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "harness/client/interrupt.hpp"
#include "harness/client/plugins.hpp"
#include "results/report/html/page.hpp"
#include "results/report/phrases.hpp"
#include "results/report/report.hpp"
#include "results/store/identity.hpp"

namespace tune {
namespace {

using CellOf = std::map<const Entry*, const MatrixCell*>;

// Only the cell's machine can hash its input, so it makes the final choice; this keeps the script small.
bool may_be_of(const Header& header, const Options& options) {
  if (header.method != options.method ||
      (!is_plugin_path(options.plugin) && lower_case(header.plugin) != lower_case(options.plugin)))
    return false;
  return std::ranges::all_of(options.settings, [&](const Assignment& setting) {
    const auto recorded = header.problem.find(setting.name);
    return recorded == header.problem.end() || !as_number(recorded->second) ||
           parse_like(recorded->second, setting.values.front()) == recorded->second;
  });
}

Entries present(Entries entries) {
  std::erase(entries, nullptr);
  return entries;
}

std::vector<Task> fill_tasks(const Entries& runs, const CellOf& cell_of) {
  std::vector<Task> tasks;
  for (const Entries& group : grouped(runs, case_key)) {
    if (group.size() < 2) continue;
    const Portability found = portability_of(group, read_whole);
    for (std::size_t i = 0; i < found.machines.size(); ++i) {
      if (std::ranges::any_of(found.winners, [&](const CostRow& row) { return !row.costs[i].status; }))
        tasks.push_back({cell_of.at(found.machines[i]), "fill", found.machines, true});
    }
  }
  return tasks;
}

std::vector<Task> second_looks(const Comparison& comparison, const CellOf& cell_of) {
  std::vector<Task> tasks;
  for (const Pair& pair : comparison.pairs) {
    const bool alarming =
        comparison.fails(pair) || (pair.ratio && pair.ratio->value > 1 + comparison.standard.threshold);
    if (pair.ratio && alarming) tasks.push_back({cell_of.at(pair.after), "again", {pair.after}, true});
  }
  return tasks;
}

// A cell without a winner has failed even if it has no baseline, and one that hides another must not pass
// unseen.
void add_bad_answers(const Entries& runs, const CellOf& cell_of, std::vector<Mishap>& mishaps) {
  for (const Entries& series : grouped(runs, series_key)) {
    for (const Entry* entry : series) {
      const MatrixCell& cell = *cell_of.at(entry);
      if (entry->run.best() == nullptr)
        mishaps.push_back({cell.name, cell.machine->name, why_no_winner(read_whole(*entry))});
      if (entry != series.back()) {
        mishaps.push_back({cell.name, cell.machine->name,
                           fmt::format("it has the problem, way of timing and machine of {}, so only one of "
                                       "them is compared; give it a machine of its own",
                                       cell_of.at(series.back())->name)});
      }
    }
  }
}

Document night_document(const Comparison& comparison, const std::vector<Mishap>& mishaps, const Entries& runs,
                        const std::string& night) {
  Document document = report_document(runs, {}, read_whole);
  document.title = "Truetune, night " + night;
  const std::string failures = mishaps.empty() ? "" : counted(mishaps.size(), "cell") + " failed. ";
  const std::string verdicts = comparison_lead(comparison);
  document.lead = failures + (mishaps.empty() ? verdicts : replace_all(verdicts, "Passed: ", "The others: "));
  document.method += " " + comparison_method(comparison.standard) +
                     " A cell that looks slower is measured again, and the second measurement stands.";
  if (comparison.judged_any()) document.sheets.insert(document.sheets.begin(), comparison_sheet(comparison));
  Sheet failed{"failures", "Failed cells", {{"cell", {}}, {"machine", {}}, {"reason", {}}}, {}, {}};
  for (const Mishap& mishap : mishaps)
    failed.rows.push_back({{mishap.name, "", {}, Tone::bad}, {mishap.machine}, {mishap.reason}});
  if (!mishaps.empty()) document.sheets.insert(document.sheets.begin(), failed);
  return document;
}

// With the earlier nights of tonight's series.
std::string night_page(const Document& document, const Matrix& matrix, const Entries& runs) {
  std::map<std::string, std::string> latest;
  for (const Entry* entry : newest_runs(runs))
    latest[series_key(entry->run.header)] = entry->run.header.started;
  const History nights = read_history({matrix.out}, throw_if_interrupted);
  PageRuns page{nights.all(), read_whole};
  page.threshold = matrix.standard.threshold;
  std::erase_if(page.entries, [&](const Entry* entry) {
    return entry->run.header.started > latest[series_key(entry->run.header)];
  });
  return as_html(document, page);
}

}  // namespace

std::vector<Task> first_tasks(const std::vector<MatrixCell>& cells, const Entries& baseline) {
  const Entries newest = newest_runs(baseline);
  std::vector<Task> tasks;
  for (const MatrixCell& cell : cells) {
    Task& task = tasks.emplace_back(Task{&cell, "", {}, cell.bench});
    std::ranges::copy_if(newest, std::back_inserter(task.winners), [&](const Entry* entry) {
      return entry->run.best() != nullptr && may_be_of(entry->run.header, cell.options);
    });
  }
  return tasks;
}

NightResult run_night(const Matrix& matrix, const std::vector<MatrixCell>& cells, const Entries& baseline,
                      const std::set<std::string>& labels, const Stamp& stamp, Progress& progress) {
  const std::filesystem::path path = matrix.out / stamp.night;
  NightFolder folder(path, stamp, progress);
  const Entries measured = folder.perform(first_tasks(cells, baseline));
  CellOf cell_of;
  for (std::size_t i = 0; i < cells.size(); ++i) cell_of[measured[i]] = &cells[i];
  const Entries first = present(measured);
  const Entries filled = matrix.fill ? present(folder.perform(fill_tasks(first, cell_of))) : Entries();

  Entries expected = baseline;
  std::erase_if(expected, [&](const Entry* entry) { return !labels.contains(entry->run.header.machine); });
  const Entries again =
      present(folder.perform(second_looks(compare_runs(expected, first, matrix.standard), cell_of)));
  Entries judged = first;
  judged.insert(judged.end(), again.begin(), again.end());
  const Comparison comparison = compare_runs(expected, judged, matrix.standard);
  std::vector<Mishap> mishaps = folder.mishaps();
  add_bad_answers(first, cell_of, mishaps);

  Entries all = judged;
  all.insert(all.begin() + std::ssize(first), filled.begin(), filled.end());
  Document document = night_document(comparison, mishaps, all, stamp.night);
  const std::string json = comparison_json(comparison, mishaps);
  write_file_atomically(path / "comparison.json", json);
  write_file_atomically(path / "junit.xml", comparison_junit(comparison, mishaps));
  write_file_atomically(path / "report.md", as_markdown(document));
  write_file_atomically(path / "report.html", night_page(document, matrix, all));
  std::erase_if(document.sheets,
                [](const Sheet& sheet) { return sheet.id == "winners" || sheet.id == "costs"; });
  return {!comparison.fails() && mishaps.empty(),
          as_terminal_text(document) + printable("Report: " + (path / "report.html").string()) + '\n', json};
}

}  // namespace tune
