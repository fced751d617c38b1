// Makes the families.
#include "plugins/python/families.hpp"

#include <bit>
#include <cmath>

#include "base/random.hpp"

namespace python {
namespace {

// A power of two, which changes no digit. It takes values below 1 past where exp overflows in 32 bits.
constexpr double family_scale = 128;
constexpr std::size_t sampled_elements = 1 << 16;

enum class Contents : std::uint8_t { other, blank, real };

// A number in [0, 1).
double unit_hash_of(double value, std::uint64_t seed) {
  const std::uint64_t hash =
      tune::splitmix64(std::bit_cast<std::uint64_t>(value) + 0x9E3779B97F4A7C15 * seed);
  return static_cast<double>(hash >> 11) * 0x1p-53;
}

Contents contents_of(const Block& block) {
  const Elements& values = block.values;
  if (block.is_fixed || block.role == Role::output || !tune::is_real(values.type)) return Contents::other;
  bool is_uniform = true;
  bool is_whole = true;
  bool has_nan = false;
  for (std::size_t i = 0; i < values.count; i += (values.count / sampled_elements) | 1) {
    const double value = values.at(i);
    is_uniform = is_uniform && value == values.at(0);
    is_whole = is_whole && value == std::trunc(value);
    has_nan = has_nan || std::isnan(value);
  }
  const bool is_blank = has_nan || (is_uniform && values.count > 1);
  if (is_blank && block.role == Role::input) return Contents::blank;
  return is_whole || is_blank ? Contents::other : Contents::real;
}

// `change` takes a value and its index.
template <class Change>
Block changed(const Block& block, const Change& change) {
  Block copy = with_new_memory(block);
  for_each_chunk(block.values, [&]<class T>(T* values, std::size_t first, std::size_t end) {
    if constexpr (tune::is_real(tune::element_of<T>)) {
      for (std::size_t i = first; i < end; ++i)
        static_cast<T*>(copy.values.data)[i] = static_cast<T>(change(static_cast<double>(values[i]), i));
    }
  });
  return copy;
}

}  // namespace

const char* name_of(Family family) {
  constexpr std::array names{"varied values in place of uniform ones", "both signs", "large values",
                             "small values"};
  return names.at(static_cast<std::size_t>(family));
}

std::vector<Family> families_for(const std::vector<Block>& blocks) {
  std::vector<Family> families;
  if (std::ranges::count(blocks, Contents::blank, contents_of) > 0) families.push_back(Family::varied);
  if (std::ranges::count(blocks, Contents::real, contents_of) > 0)
    families.insert(families.end(), {Family::both_signs, Family::large, Family::small});
  return families;
}

std::vector<Block> in_family(std::vector<Block> blocks, Family family) {
  std::uint64_t number = 0;
  for (Block& block : blocks) {
    ++number;
    if (contents_of(block) != (family == Family::varied ? Contents::blank : Contents::real)) continue;
    block = changed(block, [&](double value, std::size_t index) {
      if (family == Family::varied) return 0.25 + unit_hash_of(static_cast<double>(index), number);
      if (!std::isfinite(value) || value == 0) return value;
      if (family == Family::both_signs) return unit_hash_of(value, number) < 0.5 ? -value : value;
      return family == Family::large ? value * family_scale : value / family_scale;
    });
  }
  return blocks;
}

std::vector<Block> nudged(std::vector<Block> blocks, double share) {
  for (Block& block : blocks) {
    if (contents_of(block) != Contents::real) continue;
    // Nothing is computed in 8 bits, so no sound code rounds as coarsely as a step of those would.
    if (tune::element_size(block.values.type) == 1) continue;
    const double most = std::max(share, tune::precision_of(block.values.type).epsilon);
    block = changed(block, [&](double value, std::size_t /*index*/) {
      return value * (1 + most * (2 * unit_hash_of(value, 0) - 1));
    });
  }
  return blocks;
}

}  // namespace python
