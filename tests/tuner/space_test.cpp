// Spaces hold exactly the valid configurations, at any size.
#include "tuner/space/space.hpp"

#include <fmt/core.h>

#include <set>

#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/tuner/spaces.hpp"

namespace tune::test {
namespace {

// NOLINTNEXTLINE(misc-no-recursion)
std::string random_expression(Random& random, int depth) {
  static const Words leaves{"a", "b", "c", "d", "0", "1", "2", "3", "7"};
  static const Words forms{"({} + {})",   "({} - {})",   "({} * {})",     "({} / {})",
                           "({} // {})",  "({} % {})",   "({} < {})",     "({} >= {})",
                           "({} == {})",  "({} != {})",  "({} and {})",   "({} || {})",
                           "min({}, {})", "max({}, {})", "(not {} > {})", "({} <= b < {})"};
  if (depth == 0) return leaves[random.below(leaves.size())];
  const std::string left = random_expression(random, depth - 1);
  return fmt::format(fmt::runtime(forms[random.below(forms.size())]), left,
                     random_expression(random, static_cast<int>(random.below(depth))));
}

// Filters the whole product of a in 0..4, b in -1..2, c in 1..3 and d in 0..1.
std::vector<Levels> brute_force(const std::vector<Constraint>& constraints) {
  Scope scope;
  for (std::size_t slot = 0; slot < 4; ++slot) scope.add_variable(std::string(1, "abcd"[slot]), slot, false);
  std::vector<Levels> valid;
  for (int i = 0; i < 120; ++i) {
    const Levels levels{static_cast<Level>(i / 24), static_cast<Level>(i / 6 % 4),
                        static_cast<Level>(i / 2 % 3), static_cast<Level>(i % 2)};
    const std::vector values{levels[0] + 0.0, levels[1] - 1.0, levels[2] + 1.0, levels[3] + 0.0};
    const auto holds = [&](const Constraint& constraint) {
      return parse_expression(constraint.text, scope).holds(values);
    };
    if (std::ranges::all_of(constraints, holds)) valid.push_back(levels);
  }
  return valid;
}

}  // namespace

TEST_CASE("enumeration equals a brute-force filter on random expressions") {
  Random random(1);
  const VariantInfo variant{
      "cpu", "v", {range("a", 0, 4), range("b", -1, 2), range("c", 1, 3), range("d", 0, 1)}, {}};
  int partial = 0;
  for (int i = 0; i < 500; ++i) {
    const std::vector<Constraint> constraints{{random_expression(random, 3), ""},
                                              {random_expression(random, 2), ""}};
    INFO(constraints[0].text << " and " << constraints[1].text);
    const Branch branch(variant, constraints, {}, {});
    REQUIRE(branch.list() == brute_force(constraints));
    partial += !branch.empty() && branch.size() < 120 ? 1 : 0;
  }
  CHECK(partial > 150);
}

TEST_CASE("the stencil space has 82984 valid points") {
  CHECK(stencil_space().size() == 82984);
}

TEST_CASE("inactive parameters neither multiply the space nor bind a constraint") {
  const VariantInfo tiled{"cpu",
                          "tiled",
                          {{"staging", {"none", "shared"}, "", false},
                           range("tile", 1, 4, "staging == 'shared'"),
                           range("pad", 0, 1, "tile > 3")},
                          {}};
  const Space space({tiled, {"cpu", "plain", {}, {}}}, {{"tile != 2", ""}}, {});
  CHECK(space.size() == 1 + 4 + 1);
  CHECK(to_string(space.configuration(space.default_point())) == "cpu/tiled staging=none");
  const std::vector<Point> neighbours = space.neighbours(space.default_point());
  REQUIRE(neighbours.size() == 1);
  CHECK(to_string(space.configuration(neighbours[0])) == "cpu/tiled staging=shared tile=1");
  CHECK(space.find(space.configuration(neighbours[0])) == neighbours[0]);
  CHECK_FALSE(space.find({"cpu", "tiled", {{"staging", "none"}, {"tile", 1}}}));
  CHECK_FALSE(space.find({"cpu", "tiled", {{"staging", "shared"}, {"tile", 2}}}));
}

TEST_CASE("a default that a constraint excludes gives way to the nearest valid point") {
  const Space space({{"cpu", "v", {range("a", 1, 9)}, {}}}, {{"a >= least", ""}}, {{"least", 4}});
  CHECK(to_string(space.configuration(space.default_point())) == "cpu/v a=4");
}

TEST_CASE("an empty space names the constraint that emptied it") {
  const auto error = [](const VariantInfo& variant, const char* last) {
    return error_of([&] { Space({variant}, {{"p0 > 2", "f:1"}, {last, "f:2"}, {"p0 < 9", "f:3"}}, {}); });
  };
  CHECK_CONTAINS(error(cube(2), "p0 + p1 < 3"), "\"p0 + p1 < 3\" (f:2) leaves cpu/cube none");
  CHECK_CONTAINS(error(cube(12), "p0 + p11 < 3"),
                 "\"p0 + p11 < 3\" (f:2) leaves cpu/cube none that sampling can find");
}

TEST_CASE("a space of a trillion points is sampled and not listed") {
  const Space space({cube(12)}, {{"p0 == p11", ""}}, {});
  CHECK_FALSE(space.listed());
  CHECK(space.size() == 1e11);
  Random random(1);
  std::set<Level> firsts;
  for (int i = 0; i < 200; ++i) {
    const Levels levels = space.branches()[0].sample(random);
    REQUIRE(levels[0] == levels[11]);
    firsts.insert(levels[0]);
  }
  CHECK(firsts.size() == 10);
}

}  // namespace tune::test
