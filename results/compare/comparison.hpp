// Pairs a baseline's runs with new ones, and judges each pair.
#pragma once

#include "results/compare/changes.hpp"
#include "results/stats/statistics.hpp"
#include "results/store/history.hpp"

namespace tune {

// Worst first. The last two are for runs without a partner.
enum class Verdict : std::uint8_t {
  now_wrong,
  slower,
  missing,
  inconclusive,
  faster,
  same,
  added,
  other_machine
};
std::span<const std::string_view> names_of(Verdict);

inline constexpr double default_threshold = 0.05;

struct Standard {
  double threshold = default_threshold;
  bool strict = false;  // An inconclusive pair fails too, and so does having no pair.
};

struct Pair {
  const Entry* before = nullptr;  // One of the two may be null.
  const Entry* after = nullptr;
  Verdict verdict = Verdict::same;
  std::optional<Ratio> ratio;  // The new time over the old.
  std::string reason;
  std::vector<Change> changes;
  std::vector<StepChange> slower_steps;

  [[nodiscard]] const Header& header() const { return (after != nullptr ? after : before)->run.header; }
};

struct Comparison {
  Standard standard;
  std::vector<Pair> pairs;  // Worst first.

  [[nodiscard]] bool fails(const Pair& pair) const;
  [[nodiscard]] bool fails() const;
  // False if the two sides only stand side by side.
  [[nodiscard]] bool judged_any() const;
};

using ReadWhole = std::function<Run(const Entry&)>;
Run read_whole(const Entry& entry);

// Uses the newest run of each side for each plugin, problem, way of timing and machine.
Comparison compare_runs(const Entries& baseline, const Entries& fresh, const Standard& standard,
                        const ReadWhole& read = read_whole);

}  // namespace tune
