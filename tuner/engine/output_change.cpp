// Compares the digests of outputs.
#include "tuner/engine/output_change.hpp"

#include <algorithm>
#include <cmath>

namespace tune {
namespace {

// Shares of an output's size.
constexpr double least_move = 1e-3;
constexpr double rounding_share = 1e-4;
// Two sound configurations may differ by this many times as much as on the problem's own values, and by this
// share of what the other values have changed.
constexpr double difference_margin = 10;
constexpr double share_of_move = 0.1;

double size_of(const OutputDigest& digest) {
  double sum = 0;
  for (const double value : digest.sample) sum += std::abs(value);
  return sum;
}

// Both are finite.
double distance_between(const OutputDigest& a, const OutputDigest& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.sample.size(); ++i) sum += std::abs(a.sample[i] - b.sample.at(i));
  return sum;
}

bool output_has_moved(const OutputDigest& own, const OutputDigest& other) {
  if (!own.is_finite || !other.is_finite) return false;
  return distance_between(own, other) > std::max(least_move, own.resolution) * size_of(own);
}

}  // namespace

bool has_changed(const ValueResponse& response) {
  return !std::ranges::equal(response.own, response.other, {}, &OutputDigest::hash, &OutputDigest::hash);
}

bool has_moved(const ValueResponse& response) {
  for (std::size_t i = 0; i < response.other.size(); ++i) {
    if (output_has_moved(response.own.at(i), response.other[i])) return true;
  }
  return false;
}

Agreement agreement_of(const ValueResponse& response, const ValueResponse& stand_in) {
  Agreement agreement{.agrees = has_moved(stand_in)};
  for (std::size_t i = 0; i < stand_in.other.size(); ++i) {
    const OutputDigest& before = stand_in.own.at(i);
    const OutputDigest& after = stand_in.other[i];
    if (!output_has_moved(before, after)) continue;
    if (!response.other.at(i).is_finite) return {};
    const double move = distance_between(before, after);
    const double limit = difference_margin * distance_between(response.own.at(i), before) +
                         share_of_move * move + std::max(rounding_share, after.resolution) * size_of(after);
    if (distance_between(response.other[i], after) > limit) return {.differing_output = after.name};
    if (limit >= move) agreement.agrees = false;
  }
  return agreement;
}

}  // namespace tune
