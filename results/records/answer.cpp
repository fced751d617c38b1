// Makes and compares the digests of outputs.
#include "results/records/answer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "base/files.hpp"

namespace tune {
namespace {

constexpr std::uint64_t max_blocks = 1024;
// Keeps the sums finite, which JSON needs. Larger values count as not finite.
constexpr double largest_summed = 1e290;
// The rounding error of the sums, as a share of the values' sizes.
constexpr double summing_error = 1e-13;

std::uint64_t block_length(std::uint64_t count) {
  return count == 0 ? 1 : (count - 1) / max_blocks + 1;
}

bool same_shape(const Answer& a, const Answer& b) {
  return a.sums.size() == b.sums.size() && a.signed_sums.size() == b.signed_sums.size() &&
         a.bounds.size() == a.sums.size() && b.bounds.size() == b.sums.size();
}

}  // namespace

Answer make_answer(const std::string& name, const AnswerParts& parts) {
  Answer answer{.name = name,
                .key = hash_bytes(name),
                .exact_hash = hash_bytes(parts.exact),
                .count = parts.values.size()};
  const std::uint64_t length = block_length(answer.count);
  std::mt19937_64 signs;  // The standard fixes its sequence, so every release draws the same signs.
  std::string not_finite;
  for (std::uint64_t start = 0; start < answer.count; start += length) {
    long double sum = 0;
    long double signed_sum = 0;
    double bound = 0;
    for (std::uint64_t i = start; i < std::min(start + length, answer.count); ++i) {
      const double value = parts.values[i];
      const bool negated = (signs() & 1) != 0;
      if (!(std::abs(value) < largest_summed)) {
        not_finite += std::isnan(value) ? fmt::format(" {} nan", i) : fmt::format(" {} {:.3g}", i, value);
        continue;
      }
      sum += value;
      signed_sum += negated ? -value : value;
      bound += parts.absolute + parts.relative * std::abs(value);
      if (length > 1) bound += summing_error * std::abs(value);
    }
    answer.sums.push_back(static_cast<double>(sum));
    answer.bounds.push_back(std::min(bound, largest_summed));
    if (length > 1) answer.signed_sums.push_back(static_cast<double>(signed_sum));
  }
  if (!not_finite.empty()) answer.exact_hash = hash_bytes(answer.exact_hash + not_finite);
  return answer;
}

std::string answer_difference(const Answer& before, const Answer& after) {
  if (before.count != after.count)
    return fmt::format("it has {} numbers, and had {}", after.count, before.count);
  if (before.exact_hash != after.exact_hash || !same_shape(before, after)) return "its contents differ";
  const std::uint64_t length = block_length(before.count);
  for (std::size_t block = 0; block < before.sums.size(); ++block) {
    double distance = std::abs(after.sums[block] - before.sums[block]);
    if (block < before.signed_sums.size())
      distance = std::max(distance, std::abs(after.signed_sums[block] - before.signed_sums[block]));
    if (distance <= before.bounds[block]) continue;
    if (length == 1)
      return fmt::format("its number {} is {:.9g}, and was {:.9g}", block + 1, after.sums[block],
                         before.sums[block]);
    return fmt::format("some of its numbers {} to {} have moved past the tolerance", block * length + 1,
                       std::min((block + 1) * length, before.count));
  }
  return "";
}

}  // namespace tune
