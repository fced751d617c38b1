// Follows Kokkos's MDRangeTuner and TeamSizeTuner, as they are in versions 3.4 to 4.6.
#include "plugins/kokkos/tool/policy_values.hpp"

#include <algorithm>
#include <bit>

namespace kokkos_tool {
namespace {

constexpr unsigned tile_limit = 1024;
constexpr int max_rank = 6;
constexpr unsigned max_host_team = 64;
constexpr unsigned max_block = 1024;
constexpr unsigned max_vector_length = 32;

// The middle of that entry's share, which no rounding moves.
double fraction_for(std::size_t index, std::size_t count) {
  return (static_cast<double>(index) + 0.5) / static_cast<double>(count);
}

PolicyValue extended(PolicyValue value, unsigned extent, double fraction) {
  if (!value.text.empty()) value.text += extent_separator;
  value.text += std::to_string(extent);
  value.fractions.push_back(fraction);
  return value;
}

std::vector<PolicyValue> tiles(int rank) {
  struct Partial {
    PolicyValue value;
    unsigned limit;  // Of the remaining dimensions' product.
  };
  std::vector<Partial> partials{{.value = {}, .limit = tile_limit}};
  for (int dimension = 0; dimension < rank; ++dimension) {
    std::vector<Partial> longer;
    for (const auto& [value, limit] : partials) {
      const auto count = static_cast<std::size_t>(std::countr_zero(limit));
      for (std::size_t index = 0; index < count; ++index)
        longer.push_back({extended(value, 1U << index, fraction_for(index, count)), limit >> index});
    }
    partials = std::move(longer);
  }
  std::vector<PolicyValue> values;
  values.reserve(partials.size());
  for (Partial& partial : partials) values.push_back(std::move(partial.value));
  return values;
}

// Kokkos asks for the vector length first.
void add_teams(unsigned largest, double vector_fraction, const std::string& suffix,
               std::vector<PolicyValue>& values) {
  const auto count = static_cast<std::size_t>(std::bit_width(largest));
  for (std::size_t index = 0; index < count; ++index)
    values.push_back(
        {std::to_string(largest >> index) + suffix, {vector_fraction, fraction_for(index, count)}});
}

std::vector<PolicyValue> teams(const Subject& subject) {
  std::vector<PolicyValue> values;
  if (is_host_space(subject.space)) {
    // The host ignores vector lengths.
    const auto threads = static_cast<unsigned>(subject.space == "Serial" ? 1 : subject.machine.threads);
    if (threads > 1) add_teams(std::min(threads, max_host_team), 0, "", values);
    return values;
  }
  const auto count = static_cast<std::size_t>(std::bit_width(max_vector_length));
  for (std::size_t index = 0; index < count; ++index)
    add_teams(max_block >> index, fraction_for(index, count), extent_separator + std::to_string(1U << index),
              values);
  return values;
}

}  // namespace

bool is_host_space(const std::string& space) {
  return space == "Serial" || space == "OpenMP" || space == "Threads" || space == "HPX";
}

std::vector<PolicyValue> policy_values(const Subject& subject) {
  if (subject.kind == kind::tile && subject.rank >= 1 && subject.rank <= max_rank) return tiles(subject.rank);
  if (subject.kind == kind::team) return teams(subject);
  return {};
}

}  // namespace kokkos_tool
