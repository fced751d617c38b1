// Judges each pair of a baseline's run and a new one.
#include "results/compare/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/units.hpp"
#include "results/compare/interleaved.hpp"
#include "results/compare/lone_processes.hpp"
#include "results/compare/machine_speed.hpp"
#include "results/compare/metric_ratio.hpp"
#include "results/compare/pairing.hpp"
#include "results/compare/recorded_values.hpp"
#include "results/records/backends.hpp"
#include "results/records/disturbance.hpp"
#include "results/records/requirements.hpp"
#include "results/records/standings.hpp"
#include "results/report/phrases.hpp"
#include "results/store/description.hpp"

namespace tune {
namespace {

// Empty if the baseline's winner still holds. A search may stop a trial for being slow, so a timeout counts
// only if nothing else passed.
std::string what_went_wrong(const Trial& old_winner, const Run& after) {
  if (is_benchmark(after.header)) return after.leader() == nullptr ? failure_cause(after) : "";
  const Trial* again = find_recorded(after.trials, old_winner.config);
  if (again != nullptr && again->status != Status::ok &&
      (again->status != Status::timeout || after.leader() == nullptr)) {
    return fmt::format("the baseline's winner, {}, is now {}: {}", to_string(old_winner.config),
                       name_of(again->status), without_rerun(again->reason));
  }
  if (after.leader() == nullptr) return failure_cause(after);
  // A time or an energy that has crept past its bound shows in the objective. A metric is a part of the
  // answer.
  const Goal& goal = after.header.goal;
  for (const Requirement& missed : again != nullptr ? missed_by(*again, goal) : std::vector<Requirement>()) {
    if (again->status == Status::ok && is_metric(missed.name) &&
        has_exact_objective(old_winner, {.metric = missed.name}))
      return fmt::format("the baseline's winner, {}, no longer meets {}: it has {}",
                         to_string(old_winner.config), requirements_text({missed}),
                         missed_values_text(*again, {.requirements = {missed}}));
  }
  return "";
}

// Null if the peaks cannot be told apart, so that time decides, as it did in the search.
std::optional<Ratio> peak_ratio(const Trial& after, const Trial& before, double threshold) {
  const auto now = static_cast<double>(after.peak_bytes.value_or(0));
  const auto then = static_cast<double>(before.peak_bytes.value_or(0));
  const double noise = peak_noise_bytes(after);
  if (std::abs(now - then) <= std::max(noise, threshold * std::min(now, then))) return std::nullopt;
  const double unit = std::max(then, 1.0);
  return Ratio{.value = now / unit,
               .interval = {std::max(now - noise, 0.0) / unit, (now + noise) / unit},
               .p_value = 0};
}

void add_reason(Pair& pair, const std::string& reason) {
  if (!pair.reason.empty()) pair.reason += "; ";
  pair.reason += reason;
}

struct PairedWinners {
  Trial before;
  Trial after;
};

PairedWinners winners_on(const Pair& pair, ClockKind clock) {
  return {.before = on_clock(*pair.before->run.leader(), clock),
          .after = on_clock(*pair.after->run.leader(), clock)};
}

void take_ratio(Pair& pair, double threshold) {
  const PairedWinners winners = winners_on(pair, pair.clock().kind());
  const Trial& before = winners.before;
  const Trial& after = winners.after;
  const Goal& goal = pair.header().goal;
  pair.measurement = measure_of(goal).name;
  for (const Trial* winner : {&before, &after}) {
    const std::optional<Measurement> measured = measurement_of(*winner, pair.measurement);
    if (measured && (measured->value > 0 || pair.measurement == "memory" || is_metric(pair.measurement)))
      continue;
    pair.verdict = Verdict::missing;
    pair.reason =
        fmt::format("the goal is about {}, but a run has no positive figure for it", pair.measurement);
    return;
  }
  if (pair.measurement == "memory") {
    const bool is_program = backend_traits(after.config.backend).runs_outside_worker;
    if (is_program && pair.before->run.header.gpu.has_value() != pair.after->run.header.gpu.has_value()) {
      pair.verdict = Verdict::missing;
      pair.reason =
          "one run has the program's peak on the GPU and the other its resident peak; accept a new run as "
          "the baseline";
      return;
    }
    pair.ratio = peak_ratio(after, before, threshold);
    if (pair.ratio) return;
    pair.measurement = "time";
  }
  // Above 1 is worse.
  const bool more_is_better = measure_of(goal).direction == Direction::maximize;
  const Trial& numerator = more_is_better ? before : after;
  const Trial& denominator = more_is_better ? after : before;
  const std::vector<double> logs =
      pair.is_interleaved() ? log_ratios(numerator, denominator, pair.measurement) : std::vector<double>();
  if (!logs.empty() && !has_exact_objective(after, {.metric = goal.metric})) {
    pair.ratio = paired_ratio(logs);
  } else if (is_metric(pair.measurement)) {
    pair.ratio = metric_ratio(after, before, goal);
  } else {
    pair.ratio = ratio_of(numerator, denominator, pair.measurement);
  }
}

void explain_undecided(Pair& pair, double threshold, std::size_t comparisons) {
  const PairedWinners winners = winners_on(pair, pair.clock().kind());
  const std::vector<double> logs = log_ratios(winners.after, winners.before, pair.measurement);
  if (logs.empty()) return;
  add_reason(pair,
             more_time_text(logs, pair.after->run.summary->interleaving->seconds, threshold, comparisons));
}

// Empty if the two are answers to the same inputs.
std::string difference_of_inputs(const Answer& before, const Answer& after) {
  if (before.seed != after.seed) return "the seeds differ";
  if (before.inputs_hash != after.inputs_hash) return "the input values or the function's own arrays differ";
  return "";
}

std::string why_answer_is_unknown(const Summary& before, const Summary& after) {
  if (after.answers.empty()) return "";
  if (before.answers.empty())
    return "the answer was not compared, since the baseline keeps none; accept this run to keep one";
  const std::string difference = difference_of_inputs(before.answers.front(), after.answers.front());
  if (!difference.empty()) return "the answer was not compared, since " + difference;
  for (const Answer& old : before.answers) {
    if (std::ranges::count(after.answers, old.key, &Answer::key) == 0)
      return "the answer was not compared in " + old.name + ", since the new run has no such output";
  }
  return "";
}

bool started_earlier(const Header& one, const Header& other) {
  return one.started < other.started && std::ranges::count(one.follows, other.id) == 0;
}

// Gives the pair a ratio, or else its verdict.
void examine(Pair& pair, double threshold, const ReadWhole& read) {
  const Run& before = pair.before->run;
  const Run& after = pair.after->run;
  if (is_copy(before, after)) {
    pair.verdict = Verdict::missing;
    pair.reason = "the newest run of the new side is the baseline's own, so nothing new was measured";
    pair.after = nullptr;
    return;
  }
  pair.changes = changes_between(before, after);
  if (after.summary->failure && !after.summary->reference_failed) {
    pair.verdict = Verdict::missing;
    pair.reason = failure_cause(after);
    return;
  }
  const Trial* winner = after.leader();
  if (winner == nullptr || !recorded_alike(winner->config, before.leader()->config))
    pair.reason = what_went_wrong(*before.leader(), read(*pair.after));
  if (pair.reason.empty()) pair.reason = changed_answer(before, after);
  if (!pair.reason.empty()) {
    pair.verdict = Verdict::now_wrong;
    return;
  }
  take_ratio(pair, threshold);
  if (pair.reason.empty()) pair.reason = why_answer_is_unknown(*before.summary, *after.summary);
  if (!pair.is_interleaved() && started_earlier(after.header, before.header))
    add_reason(pair, "the new run is older than the baseline, so it says nothing of the changes since");
}

Verdict verdict_of(const Pair& pair, bool is_significant, double threshold) {
  const Ratio& ratio = *pair.ratio;
  const double limit = 1 + threshold;
  const bool is_time = pair.measurement == "time";
  if (is_significant && ratio.value > limit) return is_time ? Verdict::slower : Verdict::worse;
  if (is_significant && ratio.value < 1 / limit) return is_time ? Verdict::faster : Verdict::better;
  if (ratio.interval[1] <= limit && ratio.value >= 1 / limit) return Verdict::same;
  return Verdict::inconclusive;
}

// The device clock does not see a slowdown on the host. It is told, but decides nothing: the cost of
// launching varies with the host's load, which is why these runs left it out.
void explain_clock(Pair& pair, double threshold) {
  const SharedClock clock = pair.clock();
  if (clock.is_mixed()) {
    add_reason(pair, fmt::format("the baseline used the {} and the new run the {}, so both are "
                                 "compared on the launch clock",
                                 clock_label(pair.before->run), clock_label(pair.after->run)));
  }
  if (clock.kind() != ClockKind::device || pair.verdict == Verdict::slower) return;
  const PairedWinners winners = winners_on(pair, ClockKind::launch);
  const Ratio ratio = ratio_of(winners.after, winners.before);
  if (ratio.value <= 1 + threshold || ratio.p_value > false_alarm_risk) return;
  add_reason(
      pair, fmt::format(
                "with the cost of launching, which the device clock leaves out, the time rose from {} to {}",
                format_ms(winners.before.time_ms.value_or(0)), format_ms(winners.after.time_ms.value_or(0))));
}

// A disturbance only adds time, so it can fake a loss in the new run, or a gain over the baseline.
void discount_disturbances(Pair& pair, double threshold) {
  if (pair.verdict == Verdict::slower || pair.verdict == Verdict::faster) {
    const std::string cause =
        machine_explanation(pair.before->run, pair.after->run, pair.ratio->value, threshold);
    if (!cause.empty()) {
      add_reason(pair, cause);
      pair.verdict = Verdict::inconclusive;
    }
  }
  if (const std::string cause = disturbance_of(pair.after->run); !cause.empty()) {
    add_reason(pair, "the new run was disturbed: " + cause);
    if (pair.verdict == Verdict::slower || pair.verdict == Verdict::worse)
      pair.verdict = Verdict::inconclusive;
  }
  if (const std::string cause = disturbance_of(pair.before->run); !cause.empty()) {
    add_reason(pair, "the baseline was disturbed: " + cause);
    if (pair.verdict == Verdict::faster || pair.verdict == Verdict::better)
      pair.verdict = Verdict::inconclusive;
  }
}

// The pairs that share the risk of a false alarm. A suite's turns stop once they suffice for that suite
// alone.
std::vector<std::vector<Pair*>> families_of(const std::vector<Pair*>& measured) {
  std::map<std::string, std::vector<Pair*>> by_call;
  for (Pair* pair : measured) {
    const Header& header = pair->header();
    by_call[pair->is_interleaved() && !header.is_checked() ? header.plugin + header.started : ""].push_back(
        pair);
  }
  std::vector<std::vector<Pair*>> families;
  families.reserve(by_call.size());
  for (auto& [call, pairs] : by_call) families.push_back(std::move(pairs));
  return families;
}

void judge_family(const std::vector<Pair*>& measured, double threshold) {
  std::vector<double> p_values;
  p_values.reserve(measured.size());
  for (const Pair* pair : measured) p_values.push_back(pair->ratio->p_value);
  const std::vector<bool> significant = holm_reject(p_values, false_alarm_risk);
  for (std::size_t i = 0; i < measured.size(); ++i) {
    Pair& pair = *measured[i];
    pair.verdict = verdict_of(pair, significant[i], threshold);
    if (pair.measurement == "time") explain_clock(pair, threshold);
    if (pair.is_interleaved() && pair.verdict == Verdict::inconclusive)
      explain_undecided(pair, threshold, measured.size());
    // What disturbs interleaved runs meets both alike.
    if (!pair.is_interleaved()) discount_disturbances(pair, threshold);
    if (pair.measurement != "time" || pair.ratio->value <= 1 + threshold) continue;
    const PairedWinners winners = winners_on(pair, pair.clock().kind());
    pair.slower_steps = slower_steps(winners.before, winners.after, threshold);
  }
}

void judge(std::vector<Pairing>& pairings, double threshold) {
  std::vector<Pair*> measured;
  for (Pairing& one : pairings) {
    if (one.pair.ratio) measured.push_back(&one.pair);
  }
  narrow_by_other_benchmarks(measured);
  for (const std::vector<Pair*>& family : families_of(measured)) judge_family(family, threshold);
}

}  // namespace

std::span<const std::string_view> names_of(Verdict /*tag*/) {
  static constexpr std::array<std::string_view, 10> names{"now wrong",    "slower",       "worse",  "missing",
                                                          "inconclusive", "faster",       "better", "same",
                                                          "new",          "other machine"};
  return names;
}

SharedClock Pair::clock() const {
  SharedClock shared;
  for (const Entry* side : {before, after}) {
    if (side != nullptr) shared.add(side->run);
  }
  return shared;
}

bool Pair::is_interleaved() const {
  if (before == nullptr || after == nullptr || !after->run.summary) return false;
  const std::optional<Interleaving>& interleaving = after->run.summary->interleaving;
  return interleaving && interleaving->old_run == before->run.header.id;
}

bool Comparison::fails(const Pair& pair) const {
  if (pair.after != nullptr && pair.after->run.leader() == nullptr) return true;
  return pair.verdict <= (options.strict ? Verdict::inconclusive : Verdict::missing);
}

bool Comparison::judged_any() const {
  return std::ranges::any_of(pairs, [](const Pair& pair) { return pair.verdict < Verdict::added; });
}

bool Comparison::fails() const {
  return std::ranges::any_of(pairs, [&](const Pair& pair) { return fails(pair); }) ||
         fails_for_judging_nothing();
}

std::string changed_answer(const Run& before, const Run& after) {
  if (!before.summary || !after.summary) return "";
  const std::vector<Answer>& answers = after.summary->answers;
  for (const Answer& old : before.summary->answers) {
    const auto now = std::ranges::find(answers, old.key, &Answer::key);
    if (now == answers.end() || !difference_of_inputs(old, *now).empty()) continue;
    const std::string difference = answer_difference(old, *now);
    if (difference.empty()) continue;
    return fmt::format(
        "the answer has changed since the baseline, in {}: {}. If that is intended, accept the new run: tune "
        "baseline accept",
        now->name, difference);
  }
  return "";
}

Comparison compare_runs(const Entries& baseline, const Entries& fresh, const CompareOptions& options,
                        const ReadWhole& read) {
  std::vector<Pairing> pairings = pair_runs(baseline, fresh);
  // A benchmark that is gone is missed only by a baseline that has it.
  std::erase_if(pairings, [](const Pairing& one) {
    return one.pair.before == nullptr && one.pair.after->run.summary->withdrawn;
  });
  for (Pairing& one : pairings) {
    Pair& pair = one.pair;
    if (pair.before != nullptr && pair.after != nullptr) {
      examine(pair, options.threshold, read);
    } else if (pair.after != nullptr && pair.after->run.leader() == nullptr) {
      pair.reason = failure_cause(read(*pair.after));
    }
  }
  judge(pairings, options.threshold);

  Comparison comparison{.options = options, .had_baseline = !baseline.empty()};
  for (Pairing& one : pairings) {
    if (one.unfinished != nullptr && one.pair.before != nullptr && one.pair.verdict >= Verdict::missing) {
      one.pair = {.before = one.pair.before, .verdict = Verdict::missing};
      one.pair.reason =
          fmt::format("its newest run, {}, is unfinished", one.unfinished->path.filename().string());
    }
    comparison.pairs.push_back(std::move(one.pair));
  }
  std::ranges::stable_sort(comparison.pairs, {}, &Pair::verdict);
  return comparison;
}

}  // namespace tune
