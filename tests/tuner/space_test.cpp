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
  static const Words forms{"({} + {})",
                           "({} - {})",
                           "({} * {})",
                           "({} / {})",
                           "({} // {})",
                           "({} % {})",
                           "({} < {})",
                           "({} >= {})",
                           "({} == {})",
                           "({} != {})",
                           "({} and {})",
                           "({} || {})",
                           "min({}, {})",
                           "max({}, {})",
                           "(not {} > {})",
                           "({} <= b < {})",
                           "({} if c > 1 else {})",
                           "({} in [1, {}])",
                           "ceil({} / {})",
                           "sum(i * {} for i in range(a) if i != {})"};
  if (depth == 0) return leaves[random.below(leaves.size())];
  const std::string left = random_expression(random, depth - 1);
  return fmt::format(fmt::runtime(forms[random.below(forms.size())]), left,
                     random_expression(random, static_cast<int>(random.below(depth))));
}

// Filters the whole product of a in 0..4, b in -1..2, c in 1..3 and d in 0..1.
std::vector<Levels> brute_force(const std::vector<Constraint>& constraints) {
  std::vector<expression::Expression> parsed;
  parsed.reserve(constraints.size());
  for (const Constraint& constraint : constraints) parsed.emplace_back(constraint.text);
  std::vector<Levels> valid;
  for (int i = 0; i < 120; ++i) {
    const Levels levels{i / 24, i / 6 % 4, i / 2 % 3, i % 2};
    const expression::Scope scope{{"a", expression::Value::integer(levels[0])},
                                  {"b", expression::Value::integer(levels[1] - 1)},
                                  {"c", expression::Value::integer(levels[2] + 1)},
                                  {"d", expression::Value::integer(levels[3])}};
    const auto holds = [&](const expression::Expression& constraint) {
      expression::Program program(0);
      const expression::Compiled compiled = program.add(constraint, scope);
      return expression::Evaluation(program).value(compiled).is_true();
    };
    if (std::ranges::all_of(parsed, holds)) valid.push_back(levels);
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

TEST_CASE("constraints and conditions take the whole expression language") {
  const auto size = [](const std::string& constraint) {
    return Space({{"cpu", "v", {range("n", 0, 9)}, {}}}, {{constraint, ""}}, {}).size();
  };
  CHECK(size("ceil(n / 3) == 2") == 3);
  CHECK(size("1 << n < 100 && n not in [4, 9]") == 6);
  CHECK(size("(n if n % 2 else -n) > 4") == 3);
  CHECK(size("12 % n == 0") == 5);
  CHECK(size("not 12 % n == 0") == 4);
  CHECK(size("log2(n) == floor(log2(n))") == 4);
  const VariantInfo conditional{
      "cpu", "v", {range("n", 0, 9), range("m", 1, 2, "n in [2 ** i for i in range(3)]")}, {}};
  CHECK(Space({conditional}, {}, {}).size() == 13);
}

TEST_CASE("a parameter may hold both text and numbers") {
  const VariantInfo variant{"cpu", "v", {{"jobs", {"auto", 1, 2, 4}, "", false}}, {}};
  CHECK(Space({variant}, {{"jobs == 'auto' or jobs > 1", ""}}, {}).size() == 3);
  CHECK(Space({variant}, {{"jobs != 'auto'", ""}, {"jobs > 1", ""}}, {}).size() == 2);
  CHECK_CONTAINS(error_of([&] { Space({variant}, {{"jobs > 1", "f:1"}}, {}); }),
                 "f:1: with jobs=auto, column 6: this needs numbers");
}

TEST_CASE("a constraint past a limit is refused") {
  const auto error = [](const std::string& text) {
    return error_of([&] { Space({cube(6)}, {{text, "f:1"}}, {}); });
  };
  CHECK_CONTAINS(error(std::string(5000, '1')), "f:1: a constraint may have at most 4096 characters");
  CHECK_CONTAINS(error("p0 in range(10 ** 12)"), "more than 2,000,000 steps");
  CHECK_CONTAINS(error("p5 in range(500000)"), "the constraints take too long");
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
  REQUIRE(space.notes().size() == 1);
  CHECK_CONTAINS(space.notes()[0], "the default has a=4 in place of a=1");
}

TEST_CASE("an empty space names the constraints that conflict, and no others") {
  const auto error = [](const VariantInfo& variant, const char* last) {
    return error_of([&] { Space({variant}, {{"p0 > 2", "f:1"}, {last, "f:2"}, {"p0 < 9", "f:3"}}, {}); });
  };
  const std::string start = "no configuration is valid:\n  ";
  const std::string end = R"x( (f:2) rules out all of cpu/cube, together with "p0 > 2" (f:1))x";
  CHECK(error(cube(2), "p0 + p1 < 3") == start + R"("p0 + p1 < 3")" + end);
  CHECK(error(cube(12), "p0 + p11 < 3") == start + R"("p0 + p11 < 3")" + end);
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
