// Intervals and ties, under simulated noise.
#include "results/stats/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "tests/support/catch.hpp"

namespace tune {
namespace {

// Each round shifts all alike by 2%, each process shifts one rival by 0.7%, samples scatter by 2%, and one
// in twenty is interrupted.
std::vector<Samples> simulate(const std::vector<double>& true_ms, std::mt19937& random) {
  std::normal_distribution<double> noise;
  std::vector<Samples> rivals(true_ms.size());
  for (int round = 0; round < 6; ++round) {
    const double drift = std::exp(0.02 * noise(random));
    for (std::size_t i = 0; i < rivals.size(); ++i) {
      const double centre = true_ms[i] * drift * std::exp(0.007 * noise(random));
      std::vector<double>& samples = rivals[i].emplace_back();
      while (samples.size() < 20)
        samples.push_back(centre * std::exp(0.02 * noise(random)) * (random() % 20 == 0 ? 3 : 1));
    }
  }
  return rivals;
}

std::size_t fastest(const std::vector<Samples>& rivals) {
  return static_cast<std::size_t>(
      std::ranges::min_element(rivals, {}, [](const Samples& s) { return estimate(s).value; }) -
      rivals.begin());
}

}  // namespace

TEST_CASE("twenty equal configurations tie and one that is 5 percent faster wins alone") {
  std::mt19937 random(1);
  constexpr int runs = 200;
  int all_tied = 0;
  int won_alone = 0;
  for (int run = 0; run < runs; ++run) {
    std::vector<double> true_ms(20, 1.0);
    const auto equal = simulate(true_ms, random);
    all_tied += std::ranges::count(ties_with(equal, fastest(equal)), true) == 20 ? 1 : 0;
    true_ms[7] = 0.95;
    const auto unequal = simulate(true_ms, random);
    won_alone += fastest(unequal) == 7 && std::ranges::count(ties_with(unequal, 7), true) == 1 ? 1 : 0;
  }
  CHECK(all_tied >= runs * 19 / 20);
  CHECK(won_alone >= runs * 19 / 20);
}

TEST_CASE("an interval covers the truth 95 times in 100 despite noise between processes") {
  std::mt19937 random(2);
  int covered = 0;
  for (int run = 0; run < 1000; ++run) {
    const Interval interval = estimate(simulate({2.0}, random).front()).interval.value();
    covered += interval[0] < 2 && 2 < interval[1] ? 1 : 0;
  }
  CHECK(covered > 925);
  CHECK(covered < 975);
}

TEST_CASE("one process gives no interval and a noisy loser does not blur the leaders") {
  CHECK_FALSE(estimate({{1, 2, 3}}).interval);
  CHECK(estimate({{1, 2, 3}}).value == 2);
  const std::vector<Samples> rivals{
      {{1.0}, {1.001}, {1.0}}, {{1.03}, {1.03}, {1.031}}, {{9}, {30}, {5}}, {{1.005}, {1.006}, {1.005}}};
  CHECK(ties_with(rivals, 0) == std::vector{true, false, false, true});
}

}  // namespace tune
