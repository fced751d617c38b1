// Binary segmentation of log times.
#include "results/stats/steps.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "results/stats/statistics.hpp"

namespace tune {
namespace {

using Series = std::vector<double>;

// The best of many splits is picked, so it has to stand far out.
constexpr double least_deviations = 4.5;

// The runs' own errors or, if there are enough runs to tell and it is more, the scatter between neighbours.
double noise_of(const Series& logs, const Series& errors) {
  Series jumps;
  for (std::size_t i = 1; i < logs.size(); ++i) jumps.push_back(std::abs(logs[i] - logs[i - 1]));
  // The median of |a - b| is 0.954 standard deviations of normal a and b.
  return std::max(median(errors), jumps.size() >= 5 ? median(jumps) / 0.954 : 0);
}

Series without_spikes(const Series& logs) {
  Series smooth = logs;
  for (std::size_t i = 1; i + 1 < logs.size(); ++i) smooth[i] = median({logs[i - 1], logs[i], logs[i + 1]});
  return smooth;
}

std::set<std::size_t> find_cuts(const Series& logs, double noise) {
  Series sums(logs.size() + 1);
  std::partial_sum(logs.begin(), logs.end(), sums.begin() + 1);
  std::set<std::size_t> cuts{0, logs.size()};
  for (std::vector<std::pair<std::size_t, std::size_t>> open{{0, logs.size()}}; !open.empty();) {
    const auto [start, end] = open.back();
    open.pop_back();
    std::pair best(least_deviations * noise, start);
    for (std::size_t cut = start + 1; cut < end; ++cut) {
      const auto left = static_cast<double>(cut - start);
      const auto right = static_cast<double>(end - cut);
      const double shift = (sums[end] - sums[cut]) / right - (sums[cut] - sums[start]) / left;
      best = std::max(best, {std::abs(shift) * std::sqrt(left * right / (left + right)), cut});
    }
    if (best.second == start) continue;
    cuts.insert(best.second);
    open.insert(open.end(), {{start, best.second}, {best.second, end}});
  }
  return cuts;
}

}  // namespace

std::vector<Step> find_steps(const std::vector<const Trial*>& trials, double threshold) {
  if (trials.size() < 2) return {};
  Series logs;
  Series errors;
  for (const Trial* trial : trials) {
    const LogEstimate time = log_estimate(*trial);
    logs.push_back(time.mean);
    errors.push_back(std::sqrt(time.variance));
  }
  const std::set<std::size_t> found = find_cuts(without_spikes(logs), noise_of(logs, errors));
  const std::vector<std::size_t> cuts(found.begin(), found.end());
  const auto level = [&](std::size_t part) {
    return median({logs.data() + cuts[part], logs.data() + cuts[part + 1]});
  };
  std::vector<Step> steps;
  for (std::size_t part = 1; part + 1 < cuts.size(); ++part) {
    const double shift = level(part) - level(part - 1);
    if (std::abs(shift) > std::log1p(threshold)) steps.push_back({cuts[part], std::exp(shift)});
  }
  return steps;
}

}  // namespace tune
