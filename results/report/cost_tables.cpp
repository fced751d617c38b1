// The tables of what each machine's winner costs on every other machine.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "results/report/phrases.hpp"
#include "results/report/tables.hpp"
#include "results/store/description.hpp"
#include "results/store/labels.hpp"
#include "results/store/series.hpp"

namespace tune {
namespace {

// Each needs its runs read whole.
constexpr std::size_t max_cases = 100;
constexpr std::size_t max_machines = 100;

Tone cost_tone(double ratio) {
  if (ratio < 1.1) return Tone::good;
  if (ratio < 2) return Tone::plain;
  return Tone::doubtful;
}

Cell cost_cell(const Cost& cost) {
  if (!cost.status) return {.text = "not measured", .tone = Tone::faint};
  if (cost.status != Status::ok) return {.text = std::string(name_of(*cost.status)), .tone = Tone::bad};
  return {.text = times_text(cost.ratio),
          .detail = cost.screened ? "screened" : "",
          .figures = {cost.ratio},
          .tone = cost_tone(cost.ratio)};
}

Cell worst_cost_cell(const CostRow& costs) {
  if (const auto worst = costs.worst()) return cost_cell({.status = Status::ok, .ratio = *worst});
  const bool fails = std::ranges::any_of(
      costs.costs, [](const Cost& cost) { return cost.status && cost.status != Status::ok; });
  return {.text = fails ? "fails" : "unknown", .tone = Tone::faint};
}

std::vector<Cell> cost_row(const std::string& label, const CostRow& costs) {
  std::vector<Cell> row{{.text = label}};
  for (const Cost& cost : costs.costs) row.push_back(cost_cell(cost));
  row.push_back(worst_cost_cell(costs));
  row.push_back({.text = to_string(costs.config)});
  return row;
}

Table cost_table(const Portability& found) {
  const std::string label = case_label(found.machines.front()->run.header);
  const bool has_gpu = std::ranges::any_of(
      found.machines, [](const Entry* entry) { return entry->run.header.gpu.has_value(); });
  // A case may have a table of each kind, and a table's anchor and files are named after its title.
  Table table{
      .id = "costs",
      .title = fmt::format("Cost of each {}'s winner on the others: {}", has_gpu ? "machine" : "CPU", label)};
  table.columns.push_back({.name = "winner of"});
  for (const Entry* entry : found.machines) {
    const std::string name = "on " + entry->run.header.machine;
    table.columns.push_back({.name = name, .figures = {name}});
  }
  table.columns.push_back({.name = "worst", .figures = {"worst"}});
  table.columns.push_back({.name = "configuration"});
  for (const CostRow& row : found.winners) table.rows.push_back(cost_row(row.winner_of, row));
  if (found.compromise) table.rows.push_back(cost_row("best worst case", *found.compromise));
  std::string note = "A cost is a time over that of the column's own winner.";
  if (!found.compromise) note += " No configuration is known to pass on all of these machines.";
  const auto has_gap = [](const CostRow& row) {
    return std::ranges::any_of(row.costs, [](const Cost& cost) { return !cost.status; });
  };
  if (std::ranges::any_of(found.winners, has_gap))
    note += " tune matrix fills the gaps, as does tune bench on these runs on each machine.";
  table.notes.push_back(note);
  table.provenance = provenance_by_machine(found.machines);
  table.notes.push_back(clock_note(found.clock));
  return table;
}

}  // namespace

std::vector<Table> cost_tables(const Entries& entries, const ReadWhole& read) {
  std::vector<Table> tables;
  std::size_t left_out = 0;
  for (const Entries& runs : cost_groups(entries)) {
    const auto machines = static_cast<std::size_t>(std::ranges::count_if(
        newest_runs(runs), [](const Entry* entry) { return entry->run.leader() != nullptr; }));
    if (machines < 2 || is_benchmark(runs.front()->run.header)) continue;
    if (tables.size() < max_cases && machines <= max_machines) {
      tables.push_back(cost_table(portability_of(runs, read)));
    } else {
      ++left_out;
    }
  }
  if (left_out > 0) {
    const std::string note =
        fmt::format("Left out: {}. Narrow the report with --where.", counted(left_out, "case"));
    tables.push_back({.id = "costs", .title = "More costs", .notes = {note}});
  }
  return tables;
}

}  // namespace tune
