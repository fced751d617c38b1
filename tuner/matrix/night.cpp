// One night of a matrix.
#include "tuner/matrix/night.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "harness/client/plugins.hpp"
#include "results/compare/portability.hpp"
#include "results/report/phrases.hpp"
#include "results/store/identity.hpp"
#include "results/store/labels.hpp"
#include "results/store/series.hpp"
#include "tuner/matrix/absent_benchmarks.hpp"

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

Entries flattened(const std::vector<Entries>& runs_of_tasks) {
  Entries all;
  for (const Entries& runs : runs_of_tasks) all.insert(all.end(), runs.begin(), runs.end());
  return all;
}

std::vector<Task> fill_tasks(const Entries& runs, const CellOf& cell_of) {
  std::vector<Task> tasks;
  for (const Entries& group : cost_groups(runs)) {
    if (group.size() < 2 || !group.front()->run.header.is_checked()) continue;
    const Portability found = portability_of(group, read_whole);
    for (std::size_t i = 0; i < found.machines.size(); ++i) {
      if (std::ranges::any_of(found.winners, [&](const CostRow& row) { return !row.costs[i].status; }))
        tasks.push_back({cell_of.at(found.machines[i]), "fill", found.machines, true});
    }
  }
  return tasks;
}

Entries alarming_runs(const Comparison& comparison) {
  Entries runs;
  for (const Pair& pair : comparison.pairs) {
    if (pair.ratio && (comparison.fails(pair) || pair.ratio->value > 1 + comparison.options.threshold))
      runs.push_back(pair.after);
  }
  return runs;
}

// A cell of benchmarks is run whole again, but only those that looked slower take their second measurement.
Entries second_looks(const Entries& alarming, const CellOf& cell_of, NightFolder& folder) {
  std::vector<Task> tasks;
  for (const Entry* entry : alarming) {
    const MatrixCell* cell = cell_of.at(entry);
    if (std::ranges::count(tasks, cell, &Task::cell) == 0)
      tasks.push_back({cell, "again", cell->benchmarks ? Entries() : Entries{entry}, true});
  }
  Entries again = flattened(folder.perform(tasks));
  std::erase_if(again, [&](const Entry* entry) {
    const Header& header = entry->run.header;
    return !header.is_checked() && std::ranges::none_of(alarming, [&](const Entry* first) {
      return same_case(first->run.header, header) && same_machine(first->run.header, header);
    });
  });
  return again;
}

// A cell without a winner has failed even if it has no baseline, and one that hides another must not pass
// unseen.
void add_bad_answers(const Entries& runs, const CellOf& cell_of, std::vector<Mishap>& mishaps) {
  for (const Entries& series : by_series(runs)) {
    for (const Entry* entry : series) {
      const MatrixCell& cell = *cell_of.at(entry);
      if (entry->run.leader() == nullptr)
        mishaps.push_back({cell.benchmarks ? case_label(entry->run.header) : cell.name, cell.machine->name,
                           failure_cause(read_whole(*entry))});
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
  const std::vector<Entries> measured = folder.perform(first_tasks(cells, baseline));
  record_absent_benchmarks(matrix, cells, measured, baseline, night);
  CellOf cell_of;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    for (const Entry* entry : measured[i]) cell_of[entry] = &cells[i];
  }

  NightRuns runs{.first = flattened(measured), .expected = baseline, .had_baseline = !baseline.empty()};
  if (matrix.fill) runs.filled = flattened(folder.perform(fill_tasks(runs.first, cell_of)));
  std::erase_if(runs.expected, [&](const Entry* entry) {
    return std::ranges::none_of(
        night.labels, [&](const std::string& label) { return has_machine_label(entry->run.header, label); });
  });
  runs.again =
      second_looks(alarming_runs(compare_runs(runs.expected, runs.first, matrix.comparing)), cell_of, folder);
  runs.mishaps = folder.mishaps();
  add_bad_answers(runs.first, cell_of, runs.mishaps);
  return report.write(runs);
}

}  // namespace tune
