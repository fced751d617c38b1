// The runs side by side, with all their figures, and the note on how those were measured.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "results/records/standings.hpp"
#include "results/report/sheets.hpp"
#include "results/store/labels.hpp"

namespace tune {
namespace {

std::vector<Cell> figures_of(const Run& run, const Trial& winner) {
  const Header& header = run.header;
  const bool on_gpu = winner.config.backend == "cuda" && header.gpu;
  std::vector<Cell> cells(5);
  if (const Trial* base = run.default_trial(); base != nullptr && base->status == Status::ok) {
    const double gain = base->time_ms.value_or(0) / winner.time_ms.value_or(1);
    cells[0] = {times_text(gain), "", {gain}};
  }
  if (const auto share = share_of_ceiling(run, winner)) cells[1] = {format_share(*share), "", {share}};
  if (winner.energy_j) cells[2] = {format_joules(*winner.energy_j), "", {winner.energy_j}};
  if (winner.power_w)
    cells[3] = limited_cell(format_figure(*winner.power_w) + " W", *winner.power_w,
                            on_gpu ? header.gpu->power_limit_w : std::nullopt, " of the limit");
  if (winner.peak_bytes) {
    cells[4] = limited_cell(format_bytes(*winner.peak_bytes), static_cast<double>(*winner.peak_bytes),
                            on_gpu ? header.gpu->memory_bytes : header.cpu.memory_bytes, "");
  }
  return cells;
}

}  // namespace

Cell limited_cell(std::string text, double figure, std::optional<double> limit, const char* of) {
  if (!(limit > 0)) return {std::move(text), "", {figure}};
  const double share = figure / *limit;
  return {std::move(text), format_share(share) + of, {figure, share}};
}

std::string times_text(double ratio) {
  return format_figure(ratio) + "x";
}

Cell time_cell(const Trial* trial) {
  if (trial == nullptr) return {"no winner", "", {}, Tone::bad};
  Cell cell{
      format_ms(trial->time_ms.value_or(0)), trial->verified ? "" : "imported", {trial->time_ms, {}, {}}};
  if (trial->interval_ms) {
    const auto [low, high] = *trial->interval_ms;
    cell.detail = format_interval_ms(low, high);
    cell.figures = {trial->time_ms, low, high};
  }
  return cell;
}

Column time_column(const std::string& name, const std::string& prefix) {
  return {name, {prefix + "time_ms", prefix + "low_ms", prefix + "high_ms"}};
}

Sheet winners_sheet(const Entries& newest) {
  Sheet sheet{"winners",
              "Winners",
              {{"case", {}},
               {"machine", {}},
               time_column("time", ""),
               {"speed-up", {"speed_up"}},
               {"of ceiling", {"share_of_ceiling"}},
               {"energy", {"energy_j"}},
               {"power", {"power_w", "share_of_power_limit"}},
               {"peak", {"peak_bytes", "share_of_memory"}},
               {"configuration", {}}},
              {},
              {}};
  for (const Entry* entry : newest) {
    const Run& run = entry->run;
    const Trial* winner = run.leader();
    std::vector<Cell> row = winner != nullptr ? figures_of(run, *winner) : std::vector<Cell>(5);
    row.insert(row.begin(), {{case_label(run.header)}, {run.header.machine}, time_cell(winner)});
    const std::size_t ties = run.summary->ties.size();
    row.push_back({winner != nullptr ? to_string(winner->config) : "", ties > 0 ? counted(ties, "tie") : ""});
    sheet.rows.push_back(std::move(row));
  }
  if (std::ranges::any_of(sheet.rows, [](const auto& row) { return !row[4].text.empty(); })) {
    sheet.notes.emplace_back(
        "The share of the ceiling is the larger of the useful FLOP/s and bytes/s over the machine's: a GPU's "
        "from its "
        "highest clocks, a CPU's as measured with the run. A plugin that states no FLOPs is held against "
        "bandwidth alone.");
  }
  sheet.drop_empty_columns();
  return sheet;
}

std::string method_note(const Entries& entries) {
  const auto imported = [](const Entry* entry) { return entry->run.header.kind == RunKind::imported; };
  std::string note;
  if (!std::ranges::all_of(entries, imported)) {
    note =
        "Every winner passed the check against the reference and was then timed in fresh worker processes. A "
        "time is the "
        "geometric mean of the processes' medians, and its 95% interval is Student's over the processes. "
        "Caches are flushed "
        "and data is resident unless a row says otherwise. ";
  }
  if (std::ranges::any_of(entries, imported))
    note +=
        "Imported times are another tuner's own: Truetune has not checked them, and they have no interval. ";
  std::set<std::string> dates;
  for (const Entry* entry : entries) {
    if (!entry->run.header.started.empty() && !imported(entry))
      dates.insert(entry->run.header.started.substr(0, 10));
  }
  if (dates.size() == 1) note += fmt::format("Measured on {}.", *dates.begin());
  if (dates.size() > 1) note += fmt::format("Measured from {} to {}.", *dates.begin(), *dates.rbegin());
  return std::string(trim(note));
}

}  // namespace tune
