// Intervals and ties, under simulated noise.
#include "results/stats/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "tests/support/catch.hpp"

namespace tune {
namespace {

// Each round shifts all alike by 2%, each process shifts one rival by `by_process`, samples scatter by three
// times that, and one in twenty is interrupted.
std::vector<Samples> simulate(const std::vector<double>& true_ms, std::mt19937& random,
                              double by_process = 0.007) {
  std::normal_distribution<double> noise;
  std::vector<Samples> rivals(true_ms.size());
  for (int round = 0; round < 6; ++round) {
    const double drift = std::exp(0.02 * noise(random));
    for (std::size_t i = 0; i < rivals.size(); ++i) {
      const double centre = true_ms[i] * drift * std::exp(by_process * noise(random));
      std::vector<double>& samples = rivals[i].emplace_back();
      while (samples.size() < 20)
        samples.push_back(centre * std::exp(3 * by_process * noise(random)) * (random() % 20 == 0 ? 3 : 1));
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

TEST_CASE("twenty equal configurations are not told apart and one that is 5 percent faster wins alone") {
  std::mt19937 random(1);
  constexpr int runs = 200;
  int none_worse = 0;
  int won_alone = 0;
  for (int run = 0; run < runs; ++run) {
    std::vector<double> true_ms(20, 1.0);
    const auto equal = simulate(true_ms, random);
    none_worse += std::ranges::count(standings_against(equal, fastest(equal)), Standing::worse) == 0 ? 1 : 0;
    true_ms[7] = 0.95;
    const auto unequal = simulate(true_ms, random);
    won_alone +=
        fastest(unequal) == 7 && std::ranges::count(standings_against(unequal, 7), Standing::worse) == 19 ? 1
                                                                                                          : 0;
  }
  CHECK(none_worse >= runs * 19 / 20);
  CHECK(won_alone >= runs * 19 / 20);
}

TEST_CASE("quiet twins tie, and a rival beyond the margin hardly ever does") {
  std::mt19937 random(3);
  constexpr int runs = 100;
  std::ptrdiff_t twins_tied = 0;
  int false_ties = 0;
  for (int run = 0; run < runs; ++run) {
    const auto twins = simulate(std::vector(20, 1.0), random, 0.002);
    twins_tied += std::ranges::count(standings_against(twins, fastest(twins)), Standing::tied);
    const auto pair = simulate({1.0, 1.015}, random);
    false_ties += standings_against(pair, fastest(pair))[1 - fastest(pair)] == Standing::tied ? 1 : 0;
  }
  CHECK(twins_tied >= runs * 19);
  CHECK(false_ties <= runs / 20);
}

TEST_CASE("noisy times of 100 and 120 ms are not resolved, nor are those of a single round") {
  CHECK(standings_against({{{90}, {112}, {99}}, {{135}, {104}, {122}}}, 0)[1] == Standing::unresolved);
  CHECK(standings_against({{{90}, {111}}, {{111}, {90}}}, 0)[1] == Standing::unresolved);
  CHECK(standings_against({{{80}, {125}}, {{170}, {105}}}, 0)[1] == Standing::unresolved);
  CHECK(standings_against({{{100}}, {{100}}}, 0)[1] == Standing::unresolved);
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
  CHECK(standings_against(rivals, 0) ==
        std::vector{Standing::tied, Standing::worse, Standing::worse, Standing::tied});
}

}  // namespace tune
