// Random numbers by index, so that threads can generate the parts of an input in any order.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace common {

// Steele, Lea and Flood, "Fast splittable pseudorandom number generators", OOPSLA 2014.
constexpr std::uint64_t splitmix64(std::uint64_t x) {
  x += 0x9E3779B97F4A7C15ULL;
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL;
  return x ^ (x >> 31);
}

class Draws {
 public:
  // Different `stream`s of one seed are independent.
  constexpr Draws(std::uint64_t seed, std::uint64_t stream) : key_(splitmix64(splitmix64(seed) + stream)) {}

  [[nodiscard]] constexpr std::uint64_t bits(std::uint64_t index) const { return splitmix64(key_ + index); }
  // In [0, 1).
  [[nodiscard]] constexpr float unit(std::uint64_t index) const {
    return static_cast<float>(static_cast<std::int32_t>(bits(index) >> 40)) * 0x1p-24F;
  }

 private:
  std::uint64_t key_;
};

// Up to `most` of `all` indices, evenly, with the first and the last.
inline std::vector<std::size_t> spread_over(std::size_t all, std::size_t most) {
  std::vector<std::size_t> chosen(std::min(all, most));
  for (std::size_t i = 1; i < chosen.size(); ++i) chosen[i] = i * (all - 1) / (chosen.size() - 1);
  return chosen;
}

}  // namespace common
