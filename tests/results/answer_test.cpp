// The digest of an output tells a changed one from one within the tolerance.
#include "results/records/answer.hpp"

#include <cmath>
#include <random>

#include "tests/support/catch.hpp"

namespace tune::test {

TEST_CASE("an answer never differs within its tolerance, and does when values change or trade places") {
  const std::size_t count = GENERATE(3, 1024, 100'003);
  std::mt19937 random(count);
  std::normal_distribution<double> normal;
  std::vector<double> values(count);
  for (double& value : values) value = normal(random);
  const auto answer_of = [](const std::vector<double>& all) {
    return make_answer("y", {.values = all, .relative = 1e-4, .absolute = 1e-6});
  };
  const Answer kept = answer_of(values);
  CHECK(kept.sums.size() <= 1024);

  std::vector<double> near = values;
  for (double& value : near) value += 0.99 * (1e-6 + 1e-4 * std::abs(value));
  CHECK(answer_difference(kept, answer_of(near)).empty());
  for (const double wrong : {values[1] + 0.1, std::nan("")}) {
    std::vector<double> one_off = values;
    one_off[1] = wrong;
    CHECK_FALSE(answer_difference(kept, answer_of(one_off)).empty());
  }
  std::vector<double> swapped = values;
  for (std::size_t i = 1; i < count; i += 2) std::swap(swapped[i - 1], swapped[i]);
  CHECK_FALSE(answer_difference(kept, answer_of(swapped)).empty());
}

}  // namespace tune::test
