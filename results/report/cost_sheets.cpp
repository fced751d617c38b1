// The tables of what each machine's winner costs on every other machine.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "results/report/sheets.hpp"
#include "results/store/labels.hpp"
#include "results/store/series.hpp"

namespace tune {
namespace {

// Each needs its runs read whole.
constexpr std::size_t max_cases = 100;
constexpr std::size_t max_machines = 100;

Cell cost_cell(const Cost& cost) {
  if (!cost.status) return {"not measured", "", {}, Tone::faint};
  if (cost.status != Status::ok) return {std::string(name_of(*cost.status)), "", {}, Tone::bad};
  const Tone tone = cost.ratio < 1.1 ? Tone::good : cost.ratio < 2 ? Tone::plain : Tone::doubtful;
  return {times_text(cost.ratio), cost.screened ? "screened" : "", {cost.ratio}, tone};
}

std::vector<Cell> cost_row(const std::string& label, const CostRow& costs) {
  std::vector<Cell> row{{label}};
  std::ranges::transform(costs.costs, std::back_inserter(row), cost_cell);
  const bool fails = std::ranges::any_of(
      costs.costs, [](const Cost& cost) { return cost.status && cost.status != Status::ok; });
  row.push_back(costs.worst() ? cost_cell({Status::ok, *costs.worst(), false})
                              : Cell{fails ? "fails" : "unknown", "", {}, Tone::faint});
  row.push_back({to_string(costs.config)});
  return row;
}

Sheet cost_sheet(const Portability& found) {
  Sheet sheet{
      "costs",
      "Cost of each machine's winner on the others: " + case_label(found.machines.front()->run.header),
      {{"winner of", {}}},
      {},
      {}};
  for (const Entry* entry : found.machines)
    sheet.columns.push_back({"on " + entry->run.header.machine, {"on " + entry->run.header.machine}});
  sheet.columns.insert(sheet.columns.end(), {{"worst", {"worst"}}, {"configuration", {}}});
  for (const CostRow& row : found.winners) sheet.rows.push_back(cost_row(row.winner_of, row));
  if (found.compromise) sheet.rows.push_back(cost_row("best worst case", *found.compromise));
  std::string note = "A cost is a time over that of the column's own winner.";
  if (!found.compromise) note += " No configuration is known to pass on all of these machines.";
  const auto has_gap = [](const CostRow& row) {
    return std::ranges::any_of(row.costs, [](const Cost& cost) { return !cost.status; });
  };
  if (std::ranges::any_of(found.winners, has_gap))
    note += " tune matrix fills the gaps, as does tune bench on these runs on each machine.";
  sheet.notes.push_back(note);
  return sheet;
}

}  // namespace

std::vector<Sheet> cost_sheets(const Entries& entries, const ReadWhole& read) {
  std::vector<Sheet> sheets;
  std::size_t left_out = 0;
  for (const Entries& runs : by_case(entries)) {
    const auto machines = static_cast<std::size_t>(std::ranges::count_if(
        newest_runs(runs), [](const Entry* entry) { return entry->run.leader() != nullptr; }));
    if (machines < 2) continue;
    if (sheets.size() < max_cases && machines <= max_machines) {
      sheets.push_back(cost_sheet(portability_of(runs, read)));
    } else {
      ++left_out;
    }
  }
  if (left_out > 0) {
    sheets.push_back(
        {"costs",
         "More costs",
         {},
         {},
         {fmt::format("Left out: {}. Narrow the report with --where.", counted(left_out, "case"))}});
  }
  return sheets;
}

}  // namespace tune
