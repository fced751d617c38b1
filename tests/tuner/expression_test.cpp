// The meaning of expressions, and where their errors point.
#include "tuner/space/expression.hpp"

#include <cmath>

#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

double value_of(const std::string& text) {
  Scope scope;
  scope.add_variable("x", 0, false);
  scope.add_constant("order", 0);
  scope.add_constant("mode", "fast");
  return parse_expression(text, scope).evaluate(std::vector{6.0});
}

}  // namespace

TEST_CASE("expressions mean what they do in Python") {
  const std::vector<std::pair<const char*, double>> cases{{"1 + 2 * x", 13},
                                                          {"x / 4", 1.5},
                                                          {"-7 // 2", -4},
                                                          {"-7 % 3", 2},
                                                          {"7 % -3", -2},
                                                          {"5.5 % 2", 1.5},
                                                          {"-2 ** 2", -4},
                                                          {"2 ** 3 ** 2", 512},
                                                          {"2 ** -1", 0.5},
                                                          {"10 - 3 - 2", 5},
                                                          {"1 < x <= 6", 1},
                                                          {"7 > x > 6", 0},
                                                          {"3 > 2 > 1", 1},
                                                          {"not x == 5", 1},
                                                          {"!x == 5", 0},
                                                          {"1 or 0 and 0", 1},
                                                          {"1 && 0 || 0", 0},
                                                          {"min(x, 9, 4)", 4},
                                                          {"max(1, abs(-x))", 6},
                                                          {"mode == 'fast'", 1},
                                                          {"mode != \"fast\"", 0},
                                                          {"order or True", 1},
                                                          {"1e3 + .5", 1000.5},
                                                          {"order == 0 or x / order > 1", 1},
                                                          {"order != 0 and x % order == 0", 0}};
  for (const auto& [text, expected] : cases) {
    INFO(text);
    CHECK(value_of(text) == expected);
  }
  for (const char* undefined : {"x / 0 > 1", "not x % 0", "x // 0 != 1 or 1", "min(1, 1 / 0)"})
    CHECK(std::isnan(value_of(undefined)));
}

TEST_CASE("an error in an expression points at its column") {
  const auto error = [](const std::string& text) { return error_of([&] { value_of(text); }); };
  CHECK(error("x + * 2") == "column 5: expected a number, a name or '('\n  x + * 2\n      ^");
  CHECK_CONTAINS(error("x = 2"), "column 3: write == to compare");
  CHECK_CONTAINS(error("(x + 1"), "column 7: expected ')'");
  CHECK_CONTAINS(error("1 + mode"), "column 5: text can only be compared");
  CHECK_CONTAINS(error("mode == 1"), "column 1: text");
  CHECK_CONTAINS(error("system('x')"), "column 1: unknown function 'system'");
  CHECK_CONTAINS(error(""), "column 1");
  CHECK_CONTAINS(error(std::string(1000, '(')), "nested too deeply");
  CHECK_CONTAINS(error(std::string(5000, '1')), "at most 4096");
}

}  // namespace tune::test
