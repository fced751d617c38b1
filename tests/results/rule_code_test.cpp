// An exported header against the evaluator, on random constraints and sizes.
#include "results/formats/rule_code.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/expression/big_integer.hpp"
#include "base/expression/program.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "results/formats/cpp_text.hpp"
#include "results/records/expression_value.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

struct RandomRule {
  std::string text;
  std::vector<std::string> parts;  // Its numeric subexpressions.
};

// In a form, # stands for a number and ? for a truth value.
class RuleGenerator {
 public:
  explicit RuleGenerator(std::uint64_t seed) : random_(seed) {}

  RandomRule next() {
    parts_.clear();
    const std::string text = expand('?', 3);
    return {.text = text, .parts = parts_};
  }

 private:
  std::string pick(std::string_view choices) {
    const std::vector<std::string> all = split(choices, ';');
    return all[random_.below(all.size())];
  }

  std::string expand(char kind, std::size_t depth) {  // NOLINT(misc-no-recursion): `depth` bounds it.
    constexpr std::string_view leaves =
        "m; m; m; n; n; n; n; x; x; tile; tile; share; 0; 1; 2; 3; (-3); 7; 0.1; 2.0; (-2.5); True; "
        "9007199254740993";
    constexpr std::string_view numbers =
        "# + #; # - #; # * #; # / #; # // #; # // #; # % #; # % #; # ** (# % 5 - 1); # ** 0.5; -#; abs(#); "
        "ceil(#);"
        "floor(#); int(#); float(#); sqrt(#); log2(#); min(#, #); max([#, #, 4]); sum((#, #)); int(#) << (# "
        "% 9 - 1);"
        "int(#) >> #; # if ? else #; # and #; # or #; [4, #, 16][int(#) % 5 - 3]; len([#] + [1, 2]); ?;"
        "sum([# % k for k in range(1, 4) if k != 2]); max([k * 2 for k in (#, #)]); min(#);"
        "int(#) & int(#); int(#) | #; int(#) ^ ~int(#); round(#); round(# / 2); pow(#, 2); sum([2] * 3 + "
        "[#])";
    constexpr std::string_view truths =
        "# < #; # <= #; # > #; # >= #; # == #; # != #; # % 2 == 0; int(#) % 3 == 1; # <= # < #; not ?; !#; ? "
        "and ?;"
        "? or ?; ? && ?; # || ?; # in [0, 1, 2.0, 'f32', 64]; # not in (#, #); mode == 'f32' or ?; mode in "
        "['f16', #];"
        "mode != kind and ?; (#, #) in [(0, 0), (1, 2), (n, m)]; [#, 1] != [#, 1]; # in range(-4, int(#), 2);"
        "# in range(100, -9, -3); (mode or #) == 0; mode > #; ? & ?; all([#, ?]); any(# % k == 0 for k in "
        "(2, 3, 0));"
        "all(k > # for k in (#, 5) if ?); # in {1, 2}";
    const bool is_leaf = kind == '#' && (depth == 0 || random_.below(4) == 0);
    if (is_leaf) return pick(leaves);
    if (depth == 0) return pick("(m < n); (n % 2 == 0); (x > 0)");
    std::string text = "(";
    for (const char c : pick(kind == '#' ? numbers : truths))
      text += c == '#' || c == '?' ? expand(c, depth - 1) : std::string(1, c);
    return parts_.emplace_back(text + ")");
  }

  Random random_;
  std::vector<std::string> parts_;
};

std::vector<Values> random_rule_sizes(std::uint64_t seed) {
  const std::vector<std::int64_t> rare{
      0, 1, -1, 64, 1000, std::int64_t{1} << 31, INT64_MAX, INT64_MIN, (std::int64_t{1} << 53) + 1};
  const std::vector<double> reals{0.0, 0.1, -0.1, 0.5, 1.0, 3.0, -7.5, 1e-9, 1e18};
  const std::vector<std::string> modes{"f32", "f16", ""};
  Random random(seed);
  const auto size = [&] {
    return random.below(4) == 0 ? rare[random.below(rare.size())]
                                : static_cast<std::int64_t>(random.below(40)) - 12;
  };
  std::vector<Values> all(60);
  for (Values& sizes : all) {
    sizes = {{"m", size()},
             {"mode", modes[random.below(modes.size())]},
             {"n", size()},
             {"x", reals[random.below(reals.size())]}};
  }
  return all;
}

// By the sizes; an error is a value.
std::vector<expression::Value> evaluated_at(const std::string& text, const Values& constants,
                                            const std::vector<Values>& all) {
  expression::Scope scope;
  for (const auto& [name, value] : all.front()) scope.try_emplace(name, expression::Variable{scope.size()});
  for (const auto& [name, value] : constants) scope.try_emplace(name, expression_value(value));
  expression::Program program(all.front().size());
  const expression::Compiled compiled = program.add(expression::Expression(text), scope);
  std::vector<expression::Value> results;
  for (const Values& sizes : all) {
    expression::Evaluation evaluation(program);
    std::size_t variable = 0;
    for (const auto& [name, value] : sizes) evaluation.set(variable++, expression_value(value));
    results.push_back(evaluation.value(compiled));
  }
  return results;
}

// For each of the sizes: 1 or 0, - where the header may also decline, and * where the evaluator gives up.
std::string expected_verdicts(const RandomRule& generated, const ExportRule& rule,
                              const std::vector<Values>& all) {
  using expression::Error;
  std::string verdicts;
  for (const expression::Value& result : evaluated_at(rule.text, rule.constants, all)) {
    const bool is_undefined =
        result.error() == Error::division_by_zero || result.error() == Error::outside_domain;
    char verdict = result.is_true() == rule.must_hold ? '1' : '0';
    if (result.is_error() && !is_undefined) verdict = '0';
    if (result.is_error() && (result.error() == Error::too_many_steps || result.error() == Error::too_large))
      verdict = '*';
    verdicts += verdict;
  }
  for (const std::string& part : generated.parts) {
    const std::vector<expression::Value> results = evaluated_at(part, rule.constants, all);
    for (std::size_t i = 0; i < all.size(); ++i) {
      const bool is_huge = results[i].is_number() && std::abs(to_double(results[i])) >= 0x1p126;
      if (is_huge && verdicts[i] == '1') verdicts[i] = '-';
    }
  }
  return verdicts;
}

// It prints a line for each rule, with 1 or 0 for each of the sizes.
std::string verdict_program(const std::vector<Values>& all, std::size_t rule_count) {
  std::string points;
  for (const Values& sizes : all) {
    points += fmt::format("{{{}, {}, {}, {}}},\n", cpp_literal(sizes.at("m")), cpp_literal(sizes.at("mode")),
                          cpp_literal(sizes.at("n")), cpp_literal(sizes.at("x")));
  }
  return fmt::format(R"(#include "tuned.hpp"
#include <cstdio>
using namespace tuned::rules;
const struct {{ long long m; const char* mode; long long n; double x; }} points[] = {{{}}};
int main() {{
  for (int rule = 1; rule <= {}; ++rule, std::puts(""))
    for (const auto& at : points) std::putchar('1' + index_for("", rule, with_m(at.m), with_mode(at.mode), with_n(at.n), with_x(at.x)));
}})",
                     points, rule_count);
}

}  // namespace

TEST_CASE("a header's constraints agree with the evaluator") {
  const std::vector<Values> all = random_rule_sizes(1);
  ExportTable table{.name = "rules", .configs = {{.backend = "cuda", .variant = "any"}}};
  for (const auto& [name, value] : all.front())
    table.settings.push_back({.name = name, .is_axis = true, .values = {value}});
  RuleGenerator generator(2);
  std::vector<std::string> expected;
  int untranslated = 0;
  while (expected.size() < 300) {
    const RandomRule generated = generator.next();
    const ExportRule rule{
        .text = generated.text,
        .constants = {{"tile", std::int64_t{8}}, {"share", 0.25}, {"kind", std::string("f16")}},
        .must_hold = expected.size() % 4 != 0};
    if (!rule_code(rule, table.settings)) {
      ++untranslated;
      continue;
    }
    expected.push_back(expected_verdicts(generated, rule, all));
    table.rows.push_back({.scope = {.compute_capability = static_cast<int>(expected.size()), .is_gpu = true},
                          .sizes = all.front(),
                          .limits = {.rules = {rule}}});
  }
  CHECK(untranslated < 10);

  const Sandbox sandbox;
  sandbox.write("tuned.hpp", winners_header({table}));
  sandbox.write("main.cpp", verdict_program(all, expected.size()));
  const std::vector<std::string> found =
      split_list(sandbox.shell("c++ -std=c++17 main.cpp -o main && ./main"), "\n");
  REQUIRE(found.size() == expected.size());
  std::map<char, std::size_t> counts;
  for (std::size_t rule = 0; rule < found.size(); ++rule) {
    for (std::size_t at = 0; at < all.size(); ++at) {
      const char verdict = expected[rule][at];
      ++counts[verdict];
      if (verdict == '-' || verdict == '*' || verdict == found[rule].at(at)) continue;
      FAIL_CHECK(table.rows[rule].limits.rules.begin()->text << " at " << to_string(all[at]) << " is not "
                                                             << verdict);
      break;
    }
  }
  const std::size_t total = found.size() * all.size();
  CHECK(counts['1'] > total / 4);
  CHECK(counts['0'] > total / 4);
  CHECK(counts['-'] + counts['*'] < total / 25);
}

TEST_CASE("a rule that needs a list of unknown length, or too much code, is not translated") {
  const ExportSettings settings{{.name = "n", .is_axis = true}};
  for (const char* text : {"len([k for k in range(1, 9) if n % k == 0]) > 2", "sum(range(n)) < 99",
                           "n in [k * 3 for k in range(500000)]", "n < 2 ** 200", "4 in ([1] if n else [4])",
                           "sum([n % k for k in range(1, 300)]) > 0"}) {
    INFO(text);
    CHECK(!rule_code({.text = text}, settings));
  }
  CHECK(rule_code({.text = "n in range(0, 10 ** 9, 16)"}, settings));
}

}  // namespace tune::test
