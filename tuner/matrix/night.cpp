// One night of a matrix.
#include "tuner/matrix/night.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "harness/client/plugins.hpp"
#include "results/compare/portability.hpp"
#include "results/report/phrases.hpp"
#include "results/store/identity.hpp"
#include "results/store/series.hpp"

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
           may_mean(setting.values.front(), recorded->second);
  });
}

Entries present(Entries entries) {
  std::erase(entries, nullptr);
  return entries;
}

std::vector<Task> fill_tasks(const Entries& runs, const CellOf& cell_of) {
  std::vector<Task> tasks;
  for (const Entries& group : by_case(runs)) {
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
        comparison.fails(pair) || (pair.ratio && pair.ratio->value > 1 + comparison.options.threshold);
    if (pair.ratio && alarming) tasks.push_back({cell_of.at(pair.after), "again", {pair.after}, true});
  }
  return tasks;
}

// A cell without a winner has failed even if it has no baseline, and one that hides another must not pass
// unseen.
void add_bad_answers(const Entries& runs, const CellOf& cell_of, std::vector<Mishap>& mishaps) {
  for (const Entries& series : by_series(runs)) {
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
                      const NightOptions& night, Progress& progress) {
  NightReport report(matrix, night.name, night.privacy, night.overwrite);
  NightFolder folder(matrix.out / night.name, night.name, progress);
  const Entries measured = folder.perform(first_tasks(cells, baseline));
  CellOf cell_of;
  for (std::size_t i = 0; i < cells.size(); ++i) cell_of[measured[i]] = &cells[i];

  NightRuns runs{.first = present(measured), .expected = baseline, .had_baseline = !baseline.empty()};
  if (matrix.fill) runs.filled = present(folder.perform(fill_tasks(runs.first, cell_of)));
  std::erase_if(runs.expected, [&](const Entry* entry) {
    return std::ranges::none_of(
        night.labels, [&](const std::string& label) { return has_machine_label(entry->run.header, label); });
  });
  runs.again = present(
      folder.perform(second_looks(compare_runs(runs.expected, runs.first, matrix.comparing), cell_of)));
  runs.mishaps = folder.mishaps();
  add_bad_answers(runs.first, cell_of, runs.mishaps);
  return report.write(runs);
}

}  // namespace tune
