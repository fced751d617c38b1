// Seeded random numbers. The standard distributions differ between libraries; these do not.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

namespace tune {

// Draws one number after another.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::size_t below(std::size_t limit) { return engine_() % limit; }
  // In [0, 1).
  double unit() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  std::mt19937_64 engine_;
};

// Steele, Lea and Flood, "Fast splittable pseudorandom number generators", OOPSLA 2014.
constexpr std::uint64_t splitmix64(std::uint64_t x) {
  x += 0x9E3779B97F4A7C15ULL;
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL;
  return x ^ (x >> 31);
}

// Draws numbers by their index, so that threads can generate the parts of an input in any order.
class CounterRandom {
 public:
  // Different `stream`s of one seed are independent.
  constexpr CounterRandom(std::uint64_t seed, std::uint64_t stream)
      : key_(splitmix64(splitmix64(seed) + stream)) {}

  [[nodiscard]] constexpr std::uint64_t bits(std::uint64_t index) const { return splitmix64(key_ + index); }
  // In [0, 1).
  [[nodiscard]] constexpr float unit(std::uint64_t index) const {
    return static_cast<float>(static_cast<std::int32_t>(bits(index) >> 40)) * 0x1p-24F;
  }

 private:
  std::uint64_t key_;
};

}  // namespace tune
