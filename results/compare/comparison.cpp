// Pairs a baseline's runs with new ones, and judges each pair.
#include "results/compare/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "results/report/phrases.hpp"
#include "results/store/identity.hpp"
#include "results/store/run_file.hpp"

namespace tune {
namespace {

// That luck alone calls any pair of a comparison slower.
constexpr double false_alarm_risk = 0.01;

// Finds a run's partners without looking at every other run.
class Index {
 public:
  explicit Index(const Entries& entries) {
    for (const Entry* entry : entries) {
      by_case_[case_key(entry->run.header)].push_back(entry);
      by_settings_[{entry->run.header.plugin, entry->run.header.problem.size()}].push_back(entry);
      machines_.insert(entry->run.header.machine);
    }
  }

  [[nodiscard]] bool has_machine(const std::string& machine) const { return machines_.contains(machine); }

  // On any machine; exact matches first.
  [[nodiscard]] Entries partners(const Header& header) const {
    const auto exact = by_case_.find(case_key(header));
    Entries found = exact != by_case_.end() ? exact->second : Entries();
    for (const auto& [key, entries] : by_settings_) {
      if (key.first != header.plugin || key.second == header.problem.size()) continue;
      std::ranges::copy_if(entries, std::back_inserter(found),
                           [&](const Entry* entry) { return same_case(entry->run.header, header); });
    }
    return found;
  }

 private:
  std::map<std::string, Entries> by_case_;
  std::map<std::pair<std::string, std::size_t>, Entries> by_settings_;  // By plugin and number of settings.
  std::set<std::string> machines_;
};

// Empty if the baseline's winner still holds. A search may stop a trial for being slow, so a timeout counts
// only if nothing else passed.
std::string what_went_wrong(const Trial& old_winner, const Run& after) {
  const Trial* again = after.trials.find(old_winner.config);
  if (again != nullptr && again->status != Status::ok &&
      (again->status != Status::timeout || after.leader() == nullptr)) {
    return fmt::format("the baseline's winner, {}, is now {}: {}", to_string(old_winner.config),
                       name_of(again->status), again->reason.substr(0, again->reason.find(rerun_marker)));
  }
  return after.leader() == nullptr ? why_no_winner(after) : "";
}

Pair measure(const Entry& before, const Entry& after, const ReadWhole& read) {
  Pair pair{&before, &after};
  pair.changes = changes_between(before.run, after.run);
  const Trial& old_winner = *before.run.leader();
  const Trial* winner = after.run.leader();
  if (winner == nullptr || winner->config != old_winner.config)
    pair.reason = what_went_wrong(old_winner, read(after));
  if (pair.reason.empty() && winner != nullptr) {
    pair.ratio = ratio_of(*winner, old_winner);
  } else {
    pair.verdict = Verdict::now_wrong;
  }
  return pair;
}

void judge(std::vector<Pair>& pairs, double threshold) {
  std::vector<Pair*> timed;
  std::vector<double> chances;
  for (Pair& pair : pairs) {
    if (!pair.ratio) continue;
    timed.push_back(&pair);
    chances.push_back(pair.ratio->chance);
  }
  const std::vector<bool> real = beyond_luck(chances, false_alarm_risk);
  const double limit = 1 + threshold;
  for (std::size_t i = 0; i < timed.size(); ++i) {
    Pair& pair = *timed[i];
    const Ratio& ratio = *pair.ratio;
    if (real[i] && (ratio.value > limit || ratio.value < 1 / limit)) {
      pair.verdict = ratio.value > 1 ? Verdict::slower : Verdict::faster;
    } else {
      pair.verdict =
          ratio.interval[1] <= limit && ratio.value >= 1 / limit ? Verdict::same : Verdict::inconclusive;
    }
    if (ratio.value > limit)
      pair.slower_steps = slower_steps(*pair.before->run.leader(), *pair.after->run.leader(), threshold);
  }
}

}  // namespace

std::span<const std::string_view> names_of(Verdict /*tag*/) {
  static constexpr std::array<std::string_view, 8> names{"now wrong", "slower", "missing", "inconclusive",
                                                         "faster",    "same",   "new",     "other machine"};
  return names;
}

bool Comparison::fails(const Pair& pair) const {
  return pair.verdict <= (standard.strict ? Verdict::inconclusive : Verdict::missing);
}

bool Comparison::judged_any() const {
  return std::ranges::any_of(pairs, [](const Pair& pair) { return pair.verdict < Verdict::added; });
}

bool Comparison::fails() const {
  return std::ranges::any_of(pairs, [&](const Pair& pair) { return fails(pair); }) ||
         (standard.strict && !judged_any());
}

Run read_whole(const Entry& entry) {
  return read_run(entry.path);
}

Comparison compare_runs(const Entries& baseline, const Entries& fresh, const Standard& standard,
                        const ReadWhole& read) {
  Entries befores = newest_runs(baseline);
  std::erase_if(befores, [](const Entry* entry) { return entry->run.leader() == nullptr; });
  const Entries afters = newest_runs(fresh);
  const Index old_index(befores);
  const Index new_index(afters);
  // If the sides share a machine, one that only the baseline has was lost rather than replaced.
  const bool share_a_machine = std::ranges::any_of(
      befores, [&](const Entry* entry) { return new_index.has_machine(entry->run.header.machine); });

  Comparison comparison{standard, {}};
  std::set<const Entry*> paired;
  for (const Entry* before : befores) {
    const Entries partners = new_index.partners(before->run.header);
    const auto after = std::ranges::find(partners, before->run.header.machine,
                                         [](const Entry* entry) { return entry->run.header.machine; });
    if (after != partners.end()) {
      paired.insert(*after);
      comparison.pairs.push_back(measure(*before, **after, read));
    } else if (partners.empty() || share_a_machine) {
      comparison.pairs.push_back({before,
                                  nullptr,
                                  Verdict::missing,
                                  {},
                                  "no complete new run has this problem, machine and way of timing"});
    } else {
      comparison.pairs.push_back({before, nullptr, Verdict::other_machine});
    }
  }
  for (const Entry* after : afters) {
    if (paired.contains(after)) continue;
    Pair pair{nullptr, after,
              old_index.partners(after->run.header).empty() ? Verdict::added : Verdict::other_machine};
    if (after->run.leader() == nullptr) pair.reason = why_no_winner(read(*after));
    comparison.pairs.push_back(pair);
  }
  judge(comparison.pairs, standard.threshold);
  std::ranges::stable_sort(comparison.pairs, {}, &Pair::verdict);
  return comparison;
}

}  // namespace tune
