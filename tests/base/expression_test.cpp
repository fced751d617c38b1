// The meaning of expressions, and where their errors point.
#include <fmt/core.h>

#include "base/expression/big_integer.hpp"
#include "base/expression/program.hpp"
#include "base/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

using ExpressionCases = std::vector<std::pair<std::string, std::string>>;

// As Python's repr() writes it, but for a large integer, which is rounded and marked.
// NOLINTNEXTLINE(misc-no-recursion)
std::string repr(const expression::Value& value) {
  using expression::Kind;
  if (value.kind() == Kind::boolean) return value.is_true() ? "True" : "False";
  if (value.kind() == Kind::integer) return std::to_string(static_cast<std::int64_t>(value.number()));
  if (value.kind() == Kind::big_integer) return fmt::format("int({})", to_double(value));
  if (value.kind() == Kind::text) return "'" + value.text() + "'";
  if (value.kind() == Kind::error) return std::string(describe(value.error()));
  if (value.kind() == Kind::real) {
    const std::string digits = fmt::format("{}", value.number());
    return digits.find_first_of(".en") == std::string::npos ? digits + ".0" : digits;
  }
  Words items;
  for (const expression::Value& item : value.items()) items.push_back(repr(item));
  return "[" + join(items, ", ") + "]";
}

const expression::Scope& example_constants() {
  static const expression::Scope scope{{"x", expression::Value::integer(6)},
                                       {"order", expression::Value::integer(0)},
                                       {"mode", expression::Value::text("fast")},
                                       {"lambda", expression::Value::real(0.5)}};
  return scope;
}

// The first `variable_count` of the example's names are variables, and the others constants.
std::string evaluated(const std::string& text, std::size_t variable_count) {
  expression::Scope scope = example_constants();
  std::vector<expression::Value> values;
  for (auto& [name, meaning] : scope) {
    if (values.size() == variable_count) break;
    values.push_back(std::get<expression::Value>(meaning));
    meaning = expression::Variable{values.size() - 1};
  }
  expression::Program program(values.size());
  const expression::Compiled compiled = program.add(expression::Expression(text), scope);
  expression::Evaluation evaluation(program);
  for (std::size_t i = 0; i < values.size(); ++i) evaluation.set(i, values[i]);
  return repr(evaluation.value(compiled));
}

void check_values(const ExpressionCases& cases) {
  for (const auto& [text, expected] : cases) {
    for (std::size_t variable_count = 0; variable_count <= example_constants().size(); ++variable_count) {
      INFO(text << " with " << variable_count << " variables");
      CHECK(evaluated(text, variable_count) == expected);
    }
  }
}

std::string expression_error(const std::string& text) {
  return error_of([&] { evaluate(expression::Expression(text), example_constants()); });
}

std::string repeated_text(const std::string& text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

}  // namespace

TEST_CASE("expressions give what Python gives") {
  check_values({{"1 + 2 * x", "13"},
                {"x / 4", "1.5"},
                {"x / 3", "2.0"},
                {"-7 // 2", "-4"},
                {"-7 % 3", "2"},
                {"7 % -3", "-2"},
                {"5.5 % 2", "1.5"},
                {"1 // 0.1", "9.0"},
                {"x // 4.0", "1.0"},
                {"-2 ** 2", "-4"},
                {"(-2) ** 3", "-8"},
                {"2 ** 3 ** 2", "512"},
                {"2 ** -1", "0.5"},
                {"10 - 3 - 2", "5"},
                {"+True", "1"},
                {"1e3 + .5", "1000.5"},
                {"1 << x", "64"},
                {"-x >> 2", "-2"},
                {"1 + 1 << 2 + 1", "16"},
                {"x >> 100", "0"},
                {"1 < x <= 6", "True"},
                {"7 > x > 6", "False"},
                {"3 > 2 > 1", "True"},
                {"x < 1 < 1 / order", "False"},
                {"not x == 5", "True"},
                {"1 or 0 and 0", "1"},
                {"order or True", "True"},
                {"order or x", "6"},
                {"x and mode", "'fast'"},
                {"not ''", "True"},
                {"not [0]", "False"},
                {"order == 0 or x / order > 1", "True"},
                {"order != 0 and x % order == 0", "False"},
                {"mode == 'fast' or mode > 1", "True"},
                {"mode == 1", "False"},
                {"mode != \"fast\"", "False"},
                {"True == 1.0", "True"},
                {"'a' if 1 < x <= 6 and not False else 'b'", "'a'"},
                {"x / order if order else -1", "-1"},
                {"1 if order else 2 if x else 3", "2"},
                {"x if x else sum(range(x ** 12))", "6"},
                {"x in [4, 9]", "False"},
                {"x not in (4, 9)", "True"},
                {"x in range(0, 9, 3)", "True"},
                {"mode in ['slow', 'fast']", "True"},
                {"x in [order, x]", "True"},
                {"1 in [True]", "True"},
                {"5 < x in [6]", "True"},
                {"[1, [x]] == [1.0, [6]]", "True"},
                {"(x,)", "[6]"},
                {"()", "[]"},
                {"min(x, 9, 4)", "4"},
                {"max(1, abs(-x))", "6"},
                {"max(1, 1.0, True)", "1"},
                {"min([x, 2.5])", "2.5"},
                {"sum([])", "0"},
                {"sum([x, 0.5])", "6.5"},
                {"ceil(x / 4) == 2", "True"},
                {"floor(-x / 4)", "-2"},
                {"int(-x / 4)", "-1"},
                {"float(x)", "6.0"},
                {"sqrt(x + 3)", "3.0"},
                {"log2(x + 2)", "3.0"},
                {"len([x, []])", "2"},
                {"[2 ** i for i in range(x)]", "[1, 2, 4, 8, 16, 32]"},
                {"[1, 2] + list(range(32, 97, 32))", "[1, 2, 32, 64, 96]"},
                {"[i for i in range(9, 0, -2) if i not in (3, 5)]", "[9, 7, 1]"},
                {"[x for x in range(x) if x % 2]", "[1, 3, 5]"},
                {"[[i * j for j in range(i)] for i in range(3)]", "[[], [0], [0, 2]]"},
                {"max(i * i for i in [1, -4]) + [5, x][-1] + math.ceil(x / 4)", "24"},
                {"[4, 5][order]", "4"},
                {"2 ** 53 + 1 - 2 ** 53", "1"},
                {"(x * 6364136223846793005 + 1442695040888963407) % 1000", "437"},
                {"(1 << 70) >> 68", "4"},
                {"-x ** 30 // 10 ** 20", "-2211"},
                {"2 ** 64 + x > 2 ** 64", "True"},
                {"2 ** 53 + 1 == 2.0 ** 53", "False"},
                {"2 ** 64 / 4", "4.611686018427388e+18"},
                {"max(x, 2 ** 64)", "int(1.8446744073709552e+19)"},
                {"int(1e20) % 7", "2"}});
}

TEST_CASE("expressions have Python's bits, repeated lists and further functions") {
  check_values(
      {{"x & 3", "2"},
       {"x | 1 ^ 3 & 2", "7"},
       {"x & x - 1 == 4", "True"},
       {"1 << 2 & x", "4"},
       {"~x", "-7"},
       {"~True", "-2"},
       {"-x & 0xFF", "250"},
       {"0b101 + 0o17 + 1_000", "1020"},
       {"(x > 1) & (x < 3)", "False"},
       {"(x > 1) ^ (x < 3)", "True"},
       {"True | 2", "3"},
       {"x & 4 && x | 0 || 0", "True"},
       {"(2 ** 70 + x) & 7", "6"},
       {"(-2 ** 70 | x) >> 68", "-4"},
       {"((2 ** 70 + 1) ^ -x) % 1000", "571"},
       {"pow(x, 2)", "36"},
       {"math.pow(x, 2)", "36.0"},
       {"[1, x] * 2", "[1, 6, 1, 6]"},
       {"2 * [x] + [0] * -1", "[6, 6]"},
       {"len([1] * x)", "6"},
       {"all(x % i == 0 for i in (1, 2, 3))", "True"},
       {"all([x, order])", "False"},
       {"all([])", "True"},
       {"any(())", "False"},
       {"any([order, mode])", "True"},
       {"any(x % i == 0 for i in (2, 0))", "True"},
       {"all(x % i == 0 for i in (4, 0))", "False"},
       {"any(i > x for i in range(9) if i % 7)", "True"},
       {"[any([i, order]) for i in range(2)]", "[False, True]"},
       {"all(any(i == j for j in (0, 1)) for i in (order, 1))", "True"},
       {"x in {4, 6} and order not in {1}", "True"},
       {"[round(x / 4), round(2.5), round(-0.5), round(x)]", "[2, 2, 0, 6]"},
       {"[round(0.1 * 3, 1), round(2.675, 2), round(x, 1)]", "[0.3, 2.67, 6]"},
       {"[round(1.15, 1), np.round(1.15, 1), numpy.round(2.675, 2)]", "[1.1, 1.2, 2.68]"},
       {"[np.round(i * 0.35, order + 1) for i in (1, 10)]", "[0.4, 3.5]"},
       {"[np.round(x, 1), np.round(1250, -2), np.round(1351.5, -2)]", "[6, 1200, 1400.0]"},
       {"[round(1234, -2), round(250, -2), round(-350, -2), round(x, -400)]", "[1200, 200, -400, 0]"},
       {"[round(250.5, -2), round(-250.5, -2), round(-249.5, -2)]", "[300.0, -300.0, -200.0]"},
       {"round(x, 0.5)", "this needs whole numbers"},
       {"[bool(x), tuple(range(2))]", "[True, [0, 1]]"},
       {"[-i * 0.5 for i in range(2)] + [-0.0]", "[0.0, -0.5, -0.0]"},
       {"any([x % i == 0 for i in (2, 0)])", "this divides by zero"},
       {"any(i for i in x)", "this needs a list or a range"},
       {"x & lambda", "this needs whole numbers"},
       {"[1] * lambda", "this needs whole numbers"},
       {"[0] * x ** 20", "this takes more than 2,000,000 steps"}});
  CHECK_CONTAINS(expression_error("x < 1,024"), "column 6: expected an operator or the end");
  CHECK_CONTAINS(expression_error("pow(x)"), "pow does not take 1 argument");
  CHECK_CONTAINS(expression_error("0x"), "this number lacks a digit");
}

TEST_CASE("expressions take C's logic, and whole reals for integers") {
  check_values({{"!x == 5", "False"},
                {"1 && 0 || 0", "False"},
                {"x && 3", "True"},
                {"order || mode", "True"},
                {"order != 0 && x % order == 0", "False"},
                {"true + TRUE + false", "2"},
                {"(x / 2) << 1", "6"},
                {"range(x / 3)", "[0, 1]"},
                {"sum(x, 1) + min(x)", "13"},
                {"lambda * 2", "1.0"},
                {"x ** 9 ** 9", "inf"},
                {"x < 10 ** 400", "True"}});
}

TEST_CASE("an error in an expression spreads to what needs its value") {
  const std::string by_zero = "this divides by zero";
  const std::string undefined = "this is not defined for these numbers";
  check_values({{"x / 0 > 1", by_zero},
                {"not x % 0", by_zero},
                {"x // 0 != 1 or 1", by_zero},
                {"min(1, 1 / order)", by_zero},
                {"order ** -1", by_zero},
                {"2 ** 70 % order", by_zero},
                {"1 if x / order else 2", by_zero},
                {"len([x / i for i in range(2)])", by_zero},
                {"sqrt(-x)", undefined},
                {"log2(order)", undefined},
                {"(-x) ** 0.5", undefined},
                {"1 << -x", undefined},
                {"1 << lambda", "this needs whole numbers"},
                {"[1, 2][x]", "the index is out of range"},
                {"x in 6", "this needs a list or a range"},
                {"max(range(order))", "this needs a list that is not empty"},
                {"range(1, x, order)", "the step of a range cannot be 0"}});
}

TEST_CASE("an error in an expression points at its column") {
  CHECK(expression_error("x + * 2") == "column 5: expected a number, a name or '('\n  x + * 2\n      ^");
  CHECK(expression_error("'é' == x / 0") == "column 10: this divides by zero\n  'é' == x / 0\n           ^");
  const ExpressionCases cases{{"x = 2", "column 3: write == to compare"},
                              {"(x + 1", "column 7: expected ')'"},
                              {"1 if x", "column 7: expected 'else'"},
                              {"1 + mode", "column 3: this needs numbers"},
                              {"mode > 1", "column 6: this needs numbers"},
                              {"1 or ordre", "column 6: unknown name 'ordre'; did you mean 'order'?"},
                              {"[i for i in range(2)] + [i]", "column 26: unknown name 'i'"},
                              {"system('x')", "column 1: unknown function 'system'"},
                              {"1 + abs(1, 2)", "column 5: abs does not take 2 arguments"},
                              {"x.real", "column 2: expected an operator or the end"},
                              {"1 + lambda: 1", "column 5: lambda is not supported"},
                              {"mode == 'fast", "column 9: this quote is never closed"},
                              {"1e999", "column 1: this is not a number in range"},
                              {"", "column 1"}};
  for (const auto& [text, message] : cases) CHECK_CONTAINS(expression_error(text), message);
  const std::string in_long_text = expression_error("[" + repeated_text("1, ", 1000) + "?]");
  CHECK_CONTAINS(in_long_text, "column 3002");
  CHECK(in_long_text.size() < 400);
}

TEST_CASE("an expression past a limit is refused") {
  CHECK_CONTAINS(expression_error(std::string(1000, '(')), "nested too deeply");
  CHECK_CONTAINS(expression_error(std::string(1000, '-')), "nested too deeply");
  CHECK_CONTAINS(expression_error(std::string(70'000, '1')), "at most 65536 characters");
  CHECK_CONTAINS(expression_error("x" + repeated_text("+1", 512)), "1024 operations and operands");
  CHECK(evaluated("x" + repeated_text("+1", 511), 0) == "517");
  CHECK(evaluated("len([" + repeated_text("-1, ", 5000) + "])", 0) == "5000");
  CHECK_CONTAINS(expression_error("range(10 ** 12)"), "column 1: this takes more than 2,000,000 steps");
  CHECK_CONTAINS(expression_error("[[0 for i in range(2000)] for j in range(2000)]"), "steps");
  // Each level doubles a list by sharing it, which comparing it would pay for.
  CHECK_CONTAINS(expression_error(repeated_text("[[a, a] for a in ", 60) + "[1]" + std::string(60, ']')),
                 "steps");
}

}  // namespace tune::test
