// The closing summary of a run, for a terminal.
#include "tuner/cli/summary_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.hpp"
#include "base/units.hpp"
#include "results/records/requirements.hpp"
#include "results/records/standings.hpp"
#include "results/report/part_rows.hpp"
#include "results/report/phrases.hpp"
#include "results/report/trade_rows.hpp"
#include "results/stats/statistics.hpp"
#include "tuner/engine/final_plan.hpp"

namespace tune {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr std::size_t listed_ties = 3;
constexpr std::size_t listed_front = 12;
constexpr std::size_t listed_misses = 5;
constexpr std::size_t listed_parts = 60;
constexpr std::size_t listed_rejections = 3;  // Of each status.

std::string line(const std::string& text) {
  return printable(text) + '\n';
}

std::string interval_text(const Trial& trial) {
  if (trial.status != Status::ok) return std::string(name_of(trial.status));
  if (!trial.interval_ms) return "screened only";
  return format_interval_ms((*trial.interval_ms)[0], (*trial.interval_ms)[1]);
}

std::string opening(const Run& run) {
  const Header& header = run.header;
  const std::size_t count = run.trials.all().size();
  const auto passed =
      static_cast<std::size_t>(std::ranges::count(run.trials.all(), Status::ok, &Trial::status));
  std::string text = fmt::format("{} on {}: {} trial{}, {} rejected", header.plugin, header.machine, count,
                                 count == 1 ? "" : "s", count - passed);
  if (run.summary) text += ", " + format_ms(1000 * run.summary->elapsed_s);
  if (run.summary && run.summary->search_s)
    text += fmt::format(" ({} searching)", format_ms(1000 * *run.summary->search_s));
  return line(text);
}

// Such a program may have a hundred parameters, and the table of its parts has the winner's.
bool is_tuned_by_parts(const Run& run) {
  return run.summary && std::ranges::any_of(run.summary->parts,
                                            [](const PartResult& part) { return !part.parameter.empty(); });
}

std::string config_text(const Run& run, const Configuration& config) {
  constexpr std::size_t max_bytes = 100;
  return is_tuned_by_parts(run) ? shorten(to_string(config), max_bytes) : to_string(config);
}

// Those that the goal names, each of which has a column.
std::vector<std::string> goal_metrics(const Run& run) {
  std::vector<std::string> names = measurements_in(run.header.goal);
  std::erase_if(names, std::not_fn(is_metric));
  return names;
}

// Over the default configuration.
std::string speed_up_text(const Run& run, const Trial& trial) {
  const Trial* base = run.default_trial();
  if (base == nullptr) return "";
  if (trial.status != Status::ok || base->status != Status::ok) return "-";
  std::string text = format_figure(base->time_ms.value_or(0) / trial.time_ms.value_or(1)) + "x";
  const bool is_base_unresolved =
      run.summary && std::ranges::count(run.summary->unresolved, base->config) > 0;
  const bool is_about_time =
      measure_of(run.header.goal).name == "time" && missed_by(*base, run.header.goal).empty();
  // Only the winner was compared with the default.
  if (&trial == run.best() && is_base_unresolved && is_about_time) text += " (not resolved)";
  return text;
}

std::vector<std::string> row_for(const Run& run, const std::string& label, const Trial& trial) {
  const bool ok = trial.status == Status::ok;
  const bool energy = trial.energy_j.has_value();
  std::vector<std::string> row{label,
                               ok ? format_ms(trial.time_ms.value_or(0)) : "-",
                               interval_text(trial),
                               speed_up_text(run, trial),
                               trial.peak_bytes ? format_bytes(*trial.peak_bytes) : "-",
                               energy && trial.energy_j ? format_joules(*trial.energy_j) : "",
                               energy && trial.power_w ? format_figure(*trial.power_w) + " W" : ""};
  for (const std::string& name : goal_metrics(run))
    row.push_back(trial.metrics.contains(name) ? measured_text(name, trial.metrics.at(name)) : "-");
  const bool misses = ok && !missed_by(trial, run.header.goal).empty();
  row.push_back(config_text(run, trial.config) + (misses ? " (misses a requirement)" : ""));
  return row;
}

std::string table(const Run& run, const Trial& best) {
  const bool energy = best.energy_j.has_value();
  const bool bench = run.header.kind == RunKind::bench;
  Rows rows{{"", "time", "95% interval", bench ? "" : "speed-up", "peak", energy ? "energy" : "",
             energy ? "power" : ""}};
  std::ranges::copy(goal_metrics(run), std::back_inserter(rows[0]));
  rows[0].emplace_back("configuration");
  rows.push_back(row_for(run, run.summary ? "winner" : "best so far", best));
  if (const Trial* base = run.default_trial()) rows.push_back(row_for(run, "default", *base));
  std::set<std::string> backends;
  for (const Trial& trial : run.trials.all()) {
    if (!bench) backends.insert(trial.config.backend);
    if (bench && &trial != &best && trial.status == Status::ok) rows.push_back(row_for(run, "other", trial));
  }
  for (const std::string& backend : backends) {
    const Trial* first = best_of_backend(run, backend);
    if (first != nullptr && backends.size() > 1) rows.push_back(row_for(run, "best " + backend, *first));
  }
  return '\n' + align_columns(rows) + '\n';
}

std::string parts_table(const Run& run) {
  Rows rows = run.summary ? part_rows(*run.summary) : Rows();
  if (rows.empty()) return "";
  const std::size_t count = rows.size() - 1;
  if (count <= listed_parts) return align_columns(rows) + '\n';
  rows.resize(1 + listed_parts);
  return align_columns(rows) + fmt::format("and {} more in the run file\n\n", count - listed_parts);
}

std::string clock_line(const Run& run, const Trial& best) {
  std::string text = "Times are on " + clock_meaning(run.clock()) + ".";
  if (run.clock() == ClockKind::device)
    text += " With it, the winner takes " + format_ms(launch_time_ms(best).value_or(0)) + ".";
  if (run.summary && !run.summary->device_timer.empty() && run.clock() == ClockKind::device)
    text += " Timer: " + run.summary->device_timer + ".";
  return line(text);
}

// The parts come in the order in which a run goes through them, and any others last.
std::string spent_line(const Summary& summary) {
  static constexpr std::array<std::string_view, 7> order{"start-up", "problem", "reference", "compiling",
                                                         "checks",   "timing",  "finals"};
  std::vector<std::pair<std::string, double>> parts(summary.spent_s.begin(), summary.spent_s.end());
  std::ranges::stable_sort(parts, {}, [](const auto& part) { return std::ranges::find(order, part.first); });
  std::vector<std::string> pieces;
  for (const auto& [name, seconds] : parts) {
    if (seconds > 0) pieces.push_back(name + " " + format_ms(1000 * seconds));
  }
  return pieces.empty() ? "" : line("Time spent: " + join(pieces, ", "));
}

// Those that came near to the winner, and for which the finals had no room.
std::size_t count_untimed_contenders(const Run& run, const Trial& best) {
  const Goal& goal = run.header.goal;
  const bool is_exact = has_exact_objective(best, goal);
  return std::ranges::count_if(ranked(run.trials, goal), [&](const Trial* trial) {
    if (trial->verified == Verified::final) return false;
    if (is_exact && score(*trial, goal) != score(best, goal)) return false;
    return contends(*trial, best, is_exact ? Goal{} : goal);
  });
}

std::string about_coverage(const Run& run, const Summary& summary, const Trial& best) {
  if (!summary.exhausted) return "";
  const auto stopped = std::ranges::count(run.trials.all(), Status::timeout, &Trial::status);
  if (stopped > 0)
    return fmt::format("Every configuration was tried, but {} {} stopped before {} timed.\n", stopped,
                       stopped == 1 ? "was" : "were", stopped == 1 ? "it was" : "they were");
  const char* field =
      run.header.goal.requirements.empty() ? "this space" : "those that meet the requirements";
  if (const std::size_t untimed = count_untimed_contenders(run, best); untimed > 0)
    return fmt::format(
        "Every configuration was tried, but {} came near the winner and got no finals, so the optimum of {} "
        "is not certain.\n",
        untimed, field);
  if (!summary.unresolved.empty())
    return fmt::format(
        "Every configuration was tried, so the optimum of {} is the winner or one that is not "
        "resolved.\n",
        field);
  return fmt::format("Every configuration was tried, so the winner is the optimum of {}.\n", field);
}

// `claim` is what holds for all of `configs`.
std::string equals_text(const Run& run, const Summary& summary, const std::vector<Configuration>& configs,
                        std::string_view label, const std::string& claim) {
  if (configs.empty()) return "";
  const bool with_default = std::ranges::count(configs, summary.default_config) > 0;
  Rows rows;
  for (const Configuration& config : configs) {
    const Trial* trial = run.trials.find(config);
    if (trial != nullptr && rows.size() < listed_ties)
      rows.push_back({goal_figure(*trial, run.header.goal), config_text(run, config)});
  }
  if (configs.size() > listed_ties) rows.push_back({"..."});
  return fmt::format("{}: {} more {}{}\n{}", label, configs.size(), claim,
                     with_default ? ", the default among them" : "", align_columns(rows, "  "));
}

std::string promise_group(const std::vector<Promise>& promises, bool established) {
  std::string text;
  for (const Promise& promise : promises) {
    if (promise.established == established) text += line("  " + promise.name + ": " + promise.detail);
  }
  if (text.empty()) return text;
  return (established ? "Established:\n" : "Not established:\n") + text;
}

std::string about_winner(const Run& run, const Summary& summary, const Trial& best) {
  const std::vector<Requirement>& required = run.header.goal.requirements;
  std::string text = required.empty() ? "" : line("Required: " + requirements_text(required));
  text += about_coverage(run, summary, best);
  if (!summary.gate_steps.empty()) text += line("Checked: " + join(summary.gate_steps, "; "));
  text += equals_text(run, summary, summary.ties, "Tie",
                      fmt::format("within {:g}% of the winner", 100 * negligible_difference));
  text += equals_text(run, summary, summary.unresolved, "Not resolved",
                      "that could not be shown to be equal to the winner or worse");
  if (!best.metrics.empty()) text += line("Metrics: " + metrics_text(best.metrics));
  std::vector<std::string> steps;
  for (const auto& [name, time_ms] : best.steps_ms) steps.push_back(name + " " + format_ms(time_ms));
  if (!steps.empty()) text += line("Steps: " + join(steps, ", "));
  return text + promises_text(summary.promises);
}

std::string titled(const std::string& title, const Rows& rows) {
  return rows.empty() ? "" : title + ":\n" + align_columns(rows, "  ");
}

std::string front_text(const Run& run) {
  Rows rows;
  for (const Trial* trial : time_memory_front(run)) {
    rows.push_back({format_ms(trial->time_ms.value_or(0)), format_bytes(trial->peak_bytes.value_or(0)),
                    trial->verified == Verified::final ? "" : "(screened)", config_text(run, trial->config)});
  }
  return titled("Time against memory", rows);
}

// " (3.10 us)", with its clock if that is not the run's; empty if it has no time.
std::string claimed_time_text(const Run& run, const Trial& trial) {
  if (!trial.time_ms) return "";
  const std::string clock = trial.clock == run.clock() ? "" : clock_suffix(trial.clock);
  return " (" + format_ms(*trial.time_ms) + clock + ")";
}

// The fastest first: those are the ones that would have fooled someone.
std::string rejections(const Run& run) {
  std::map<Status, std::vector<const Trial*>> groups;
  for (const Trial& trial : run.trials.all()) {
    if (trial.status != Status::ok) groups[trial.status].push_back(&trial);
  }
  std::string text;
  for (auto& [status, trials] : groups) {
    std::ranges::stable_sort(trials, {},
                             [](const Trial* trial) { return launch_time_ms(*trial).value_or(HUGE_VAL); });
    text += fmt::format("Rejected as {}: {}\n", name_of(status), trials.size());
    for (const Trial* trial : std::span(trials).first(std::min(trials.size(), listed_rejections))) {
      text += line("  " + config_text(run, trial->config) + claimed_time_text(run, *trial));
      text += line("    " + (is_tuned_by_parts(run) ? without_rerun(trial->reason) : trial->reason));
    }
    if (trials.size() > listed_rejections)
      text += fmt::format("  and {} more in the run file\n", trials.size() - listed_rejections);
  }
  return text;
}

}  // namespace

std::string promises_text(const std::vector<Promise>& promises) {
  return promise_group(promises, true) + promise_group(promises, false);
}

std::string summary_text(const Run& recorded, const std::filesystem::path& path) {
  // A run that was stopped in its finals may have trials on both clocks.
  const Run run = on_clock(recorded, recorded.clock());
  const auto order = ranked(run.trials, run.header.goal);
  const Trial* best = run.summary || order.empty() ? run.best() : order.front();
  std::string text =
      opening(run) + (best != nullptr ? table(run, *best) + parts_table(run) + clock_line(run, *best)
                                      : line(why_no_winner(run)));
  if (best != nullptr && run.summary) text += about_winner(run, *run.summary, *best) + front_text(run);
  if (best == nullptr) text += titled("Nearest misses", miss_rows(run, listed_misses));
  if (run.summary) text += titled("Pareto front", front_rows(run, listed_front));
  if (!run.summary)
    text += "The run is unfinished, so nothing has passed the final checks. Go on with --resume.\n";
  text += rejections(run);
  std::set<std::string> warnings;
  for (const Trial* trial : {best, run.default_trial()}) {
    if (trial != nullptr) warnings.insert(trial->warnings.begin(), trial->warnings.end());
  }
  for (const std::string& warning : warnings) text += line("Warning: " + warning);
  for (const std::string& note : run.summary ? run.summary->notes : std::vector<std::string>())
    text += line("Note: " + note);
  if (run.summary) text += spent_line(*run.summary);
  return text + line("Run file: " + path.string());
}

}  // namespace tune
