// Compares the winner with the default, part by part.
#include "tuner/engine/part_results.hpp"

#include <algorithm>

#include "results/stats/statistics.hpp"

namespace tune {
namespace {

std::vector<PartResult> declared_parts(const Declaration& declaration) {
  std::vector<PartResult> parts;
  parts.reserve(declaration.parts.size());
  for (const PartInfo& part : declaration.parts) {
    parts.push_back({.name = part.name,
                     .parameter = part.parameter,
                     .details = part.details,
                     .share = part.share,
                     .launches = part.launches,
                     .default_ms = part.time_ms});
  }
  std::ranges::stable_sort(parts, std::greater(), &PartResult::share);
  return parts;
}

// `base` is the default's trial, if there is one.
std::vector<PartResult> reported_parts(const Trial& winner, const Trial* base) {
  std::vector<PartResult> parts;
  for (const auto& [name, samples] : winner.part_samples_ms) {
    PartResult& part = parts.emplace_back(PartResult{.name = name});
    if (base == &winner) {
      part.default_ms = winner.parts_ms.at(name);
    } else if (base != nullptr && base->part_samples_ms.contains(name)) {
      compare_part(part, base->part_samples_ms.at(name), samples);
    } else {
      part.winner_ms = winner.parts_ms.at(name);
    }
  }
  return parts;
}

}  // namespace

void compare_part(PartResult& part, const Samples& default_ms, const Samples& winner_ms) {
  // A clear loser leaves the finals early.
  const auto rounds = static_cast<std::ptrdiff_t>(std::min(default_ms.size(), winner_ms.size()));
  Samples ratios;
  for (std::ptrdiff_t round = 0; round < rounds; ++round)
    ratios.push_back({median(default_ms[round]) / median(winner_ms[round])});
  const Estimate speed_up = estimate(ratios);
  part.default_ms = estimate({default_ms.begin(), default_ms.begin() + rounds}).value;
  part.winner_ms = estimate({winner_ms.begin(), winner_ms.begin() + rounds}).value;
  part.speed_up = speed_up.value;
  part.speed_up_interval = speed_up.interval;
}

std::vector<PartResult> part_results(const RunContext& context, const Summary& summary) {
  const Declaration& declaration = context.runner().declaration();
  if (!declaration.parts.empty()) return declared_parts(declaration);
  if (!summary.best) return {};
  const Trial* base = summary.default_config ? context.trials().find(*summary.default_config) : nullptr;
  return reported_parts(*context.trials().find(*summary.best), base);
}

}  // namespace tune
