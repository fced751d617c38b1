// The runs side by side, with all their figures.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "base/units.hpp"
#include "results/records/backends.hpp"
#include "results/records/measurement.hpp"
#include "results/records/standings.hpp"
#include "results/report/phrases.hpp"
#include "results/report/run_facts.hpp"
#include "results/report/tables.hpp"
#include "results/store/labels.hpp"

namespace tune {
namespace {

Cell speed_up_cell(const Run& run, const Trial& winner) {
  const Trial* base = run.default_trial();
  if (base == nullptr || base->status != Status::ok) return {};
  const double gain = base->time_ms.value_or(0) / winner.time_ms.value_or(1);
  return figure_cell(times_text(gain), gain);
}

// A run on the device clock has two times. This is the one that the table's clock does not show.
Cell other_time_cell(const Run& run, ClockKind shown) {
  if (run.clock() != ClockKind::device || run.leader() == nullptr) return {};
  const Trial& winner = *run.leader();
  const double time_ms = (shown == ClockKind::device ? launch_time_ms(winner) : winner.time_ms).value_or(0);
  Cell cell = figure_cell(format_ms(time_ms), time_ms);
  if (shown == ClockKind::launch) cell.detail = run.summary->device_timer;
  return cell;
}

Column other_time_column(ClockKind shown) {
  if (shown == ClockKind::device) return {.name = "launch clock", .figures = {"launch_ms"}};
  return {.name = "device clock", .figures = {"device_ms"}};
}

// Those that any of the runs ranks by or requires.
std::set<std::string> metrics_of_goals(const Entries& entries) {
  std::set<std::string> names;
  for (const Entry* entry : entries) {
    for (const std::string& name : metrics_in(entry->run.header.goal)) names.insert(name);
  }
  return names;
}

Cell metric_cell(const Run& run, const std::string& name) {
  const std::optional<double> value =
      run.leader() != nullptr ? measured_value(*run.leader(), name) : std::nullopt;
  return value ? figure_cell(measured_text(name, *value), *value) : Cell{};
}

std::vector<Cell> winner_row(const Run& recorded, ClockKind clock, const std::set<std::string>& metrics) {
  const Run run = on_clock(recorded, clock);
  const Header& header = run.header;
  const Trial* winner = run.leader();
  Cell speed_up;
  Cell of_ceiling;
  Cell energy;
  Cell power;
  Cell peak;
  Cell configuration;
  if (winner != nullptr) {
    const bool on_gpu = header.gpu && !backend_traits(winner->config.backend).runs_on_cpu;
    speed_up = speed_up_cell(run, *winner);
    if (const auto nearest = nearest_ceiling(run, *winner))
      of_ceiling = {
          .text = format_share(nearest->share), .detail = nearest->ceiling, .figures = {nearest->share}};
    if (const auto joules = winner->energy_j) energy = figure_cell(format_joules(*joules), *joules);
    if (const auto watts = winner->power_w) {
      const auto limit = on_gpu ? header.gpu->power_limit_w : std::nullopt;
      power = limited_cell(format_figure(*watts) + " W", *watts, limit, " of the limit");
    }
    if (const auto bytes = winner->peak_bytes) {
      const auto limit = on_gpu ? header.gpu->memory_bytes : header.cpu.memory_bytes;
      peak = limited_cell(format_bytes(*bytes), static_cast<double>(*bytes), limit, "");
    }
    configuration.text = to_string(winner->config);
  }
  std::vector<std::string> equals;
  if (!run.summary->ties.empty()) equals.push_back(counted(run.summary->ties.size(), "tie"));
  if (!run.summary->unresolved.empty())
    equals.push_back(fmt::format("{} not resolved", run.summary->unresolved.size()));
  configuration.detail = join(equals, ", ");
  std::vector<Cell> row{{.text = case_label(header)},
                        {.text = header.machine},
                        result_cell(run),
                        other_time_cell(recorded, clock),
                        speed_up,
                        of_ceiling,
                        energy,
                        power,
                        peak};
  for (const std::string& name : metrics) row.push_back(metric_cell(run, name));
  row.push_back(configuration);
  return row;
}

}  // namespace

Cell figure_cell(std::string text, double figure) {
  return {.text = std::move(text), .figures = {figure}};
}

Cell limited_cell(std::string text, double figure, std::optional<double> limit, const char* of) {
  if (!(limit > 0)) return figure_cell(std::move(text), figure);
  const double share = figure / *limit;
  return {.text = std::move(text), .detail = format_share(share) + of, .figures = {figure, share}};
}

std::string times_text(double ratio) {
  return format_figure(ratio) + "x";
}

Cell time_cell(const Trial* trial) {
  if (trial == nullptr) return {.text = "no winner", .tone = Tone::bad};
  Cell cell{.text = format_ms(trial->time_ms.value_or(0)),
            .figures = {trial->time_ms, std::nullopt, std::nullopt}};
  if (trial->interval_ms) {
    const auto [low, high] = *trial->interval_ms;
    cell.detail = format_interval_ms(low, high);
    cell.figures = {trial->time_ms, low, high};
  }
  if (!trial->verified) cell.detail += cell.detail.empty() ? "not checked" : "; not checked";
  return cell;
}

Cell result_cell(const Run& run) {
  if (run.summary->withdrawn) return {.text = "not measured", .tone = Tone::faint};
  return time_cell(run.leader());
}

Column time_column(const std::string& name, const std::string& prefix) {
  return {.name = name, .figures = {prefix + "time_ms", prefix + "low_ms", prefix + "high_ms"}};
}

Table winners_table(const Entries& newest) {
  const SharedClock clock = shared_clock(newest);
  Table table{.id = "winners", .title = "Winners"};
  table.columns = {{.name = "case"},
                   {.name = "machine"},
                   time_column("time", ""),
                   other_time_column(clock.kind()),
                   {.name = "speed-up", .figures = {"speed_up"}},
                   {.name = "of ceiling", .figures = {"share_of_ceiling"}},
                   {.name = "energy", .figures = {"energy_j"}},
                   {.name = "power", .figures = {"power_w", "share_of_power_limit"}},
                   {.name = "peak", .figures = {"peak_bytes", "share_of_memory"}}};
  const std::set<std::string> metrics = metrics_of_goals(newest);
  for (const std::string& name : metrics)
    table.columns.push_back({.name = name, .figures = {"metric " + name}});
  table.columns.push_back({.name = "configuration"});
  for (const Entry* entry : newest) table.rows.push_back(winner_row(entry->run, clock.kind(), metrics));
  if (const std::string note = clock_note(clock); !note.empty()) table.notes.push_back(note);
  constexpr std::size_t ceiling_column = 5;
  if (std::ranges::any_of(table.rows, [](const auto& row) { return !row[ceiling_column].text.empty(); })) {
    table.notes.emplace_back(
        "The share of the ceiling is the larger of the useful FLOP/s and bytes/s over the machine's: a GPU's "
        "from its highest clocks, a CPU's as measured with the run. A plugin that states no FLOPs is held "
        "against bandwidth alone. FLOP/s are held against fp32, or against the unit in use if tune explain "
        "has read the winner's counters.");
  }
  table.provenance = provenance_by_machine(newest);
  table.drop_empty_columns();
  return table;
}

std::vector<std::string> provenance_by_machine(const Entries& entries) {
  std::map<std::string, std::vector<const Run*>> by_machine;
  for (const Entry* entry : entries) by_machine[entry->run.header.machine].push_back(&entry->run);
  std::vector<std::string> lines;
  lines.reserve(by_machine.size());
  for (const auto& [machine, runs] : by_machine)
    lines.push_back(machine + ": " + provenance_text(runs) + ".");
  return lines;
}

}  // namespace tune
