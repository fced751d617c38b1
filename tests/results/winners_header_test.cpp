// The names, values and calls of an exported header, and the values of exported TOML.
#include <toml++/toml.h>

#include "base/random.hpp"
#include "tests/support/shipped.hpp"

namespace tune::test {
namespace {

std::vector<Run> crossed_sizes(const std::string& plugin, const std::string& first,
                               const std::string& second) {
  const auto at = [&](std::int64_t one, std::int64_t other, std::int64_t tile) {
    return searched({.plugin = plugin, .problem = {{first, one}, {second, other}}, .winner = tile_of(tile)});
  };
  return {at(10, 1000, 8), at(1000, 10, 64)};
}

Value value_in_toml(const toml::node& node) {
  if (node.is_integer()) return node.as_integer()->get();
  if (node.is_floating_point()) return node.as_floating_point()->get();
  if (node.is_boolean()) return node.as_boolean()->get();
  return node.value_or(std::string());
}

Value random_shipped_value(Random& random) {
  const std::vector<Value> odd{INT64_MIN, INT64_MAX, 2.0, -0.1, 1e22, 5e-324, true, "3.10", "", "true", "1"};
  const std::vector<std::string> pieces{"\"", "\\", "?\?/", "'", "\n", "\t", "\x7f",
                                        "é",  "#",  "=",    ".", "a",  " "};
  const std::size_t kind = random.below(4);
  if (kind == 0) return odd[random.below(odd.size())];
  if (kind == 1) return static_cast<std::int64_t>(random.below(2000)) - 1000;
  if (kind == 2) return (random.unit() - 0.5) * 1000;
  std::string text;
  for (int i = 0; i < 4; ++i) text += pieces[random.below(pieces.size())];
  return text;
}

}  // namespace

TEST_CASE("sizes are named, and an order that could be read two ways does not compile") {
  std::vector<Run> runs = crossed_sizes("cased", "batch", "M");
  for (const Run& run : crossed_sizes("plain", "m", "n")) runs.push_back(run);
  for (const auto& [method, tile] : {std::pair{"lu", 8}, {"qr", 64}}) {
    const Values problem{{"method", method}, {"N", std::int64_t{tile}}, {"pivot", tile == 8}};
    runs.push_back(searched({.plugin = "worded", .problem = problem, .winner = tile_of(tile)}));
    const Values typed{{"method", method}, {"n", std::int64_t{tile}}};
    runs.push_back(searched({.plugin = "typed", .problem = typed, .winner = tile_of(tile)}));
  }
  const Shipped shipped(runs);
  const std::string names = "using namespace tuned::cased;\n";
  shipped.check_compiles(names + R"(
static_assert(TILE(cased, "A", 90, with_batch(10), with_M(1000)) == 8);
static_assert(TILE(cased, "A", 90, with_M(1000u), with_batch(10.0)) == 8);
static_assert(TILE(typed, "A", 90, "qr", 64) == 64);
)");
  // As release 0.1 had it: it compiles under -Werror, and is warned of.
  for (const char* compiler : {"c++", "clang++-19"}) {
    if (!has_program(compiler)) continue;
    const std::string said = shipped.complaints(R"(
static_assert(TILE(plain, "A", 90, 10, 1000) == 8 && TILE(plain, "A", 90, 1000L, sizeof(int)) == 64);
static_assert(TILE(worded, "A", 90, "lu", 64, true) == 8 && TILE(worded, "A", 90, 8, "qr", "false") == 64);
)",
                                                compiler);
    CHECK_CONTAINS(said, "can be swapped unnoticed; write with_m(...), with_n(...)");
    CHECK(!said.ends_with("failed\n"));
  }
  const auto refusal = [&](const std::string& sizes) {
    return shipped.complaints(names + "const int index = index_for(\"A\", 90, " + sizes + ");");
  };
  CHECK_CONTAINS(refusal("10, 1000"), "Name the sizes: with_batch");
  CHECK_CONTAINS(refusal("with_M(10)"), "give each size of the table");
  CHECK_CONTAINS(refusal("with_M(10), with_M(10), with_batch(1)"), "give each size of the table");
  CHECK_CONTAINS(refusal("tuned::plain::with_m(10), tuned::plain::with_n(1)"), "failed");
}

TEST_CASE("lookup and dispatch cannot be used on no configuration") {
  const Shipped shipped({searched({.winner = tile_of(64)})});
  CHECK_CONTAINS(shipped.complaints(R"(constexpr auto config = tuned::demo::lookup("", 0);)"),
                 "there_is_no_such_configuration");
  shipped.sandbox.write("main.cpp", R"(#include "tuned.hpp"
#include <cstdio>
using namespace tuned::demo;
template <class Body> void attempt(Body body) {
#ifdef __cpp_exceptions
  try { body(); } catch (const tuned::NoConfiguration&) { std::printf("none "); }
#else
  body();
#endif
}
int main() {
  for (int index = -1; index <= config_count; ++index)
    attempt([&] { dispatch(index, [](auto i) { std::printf("%d ", configs[i].tile); }); });
  attempt([] { std::printf("%d ", lookup("", 0).tile); });
  attempt([] { std::printf("%lld ", parameter(0, "tiles").integer); });
})");
  CHECK(shipped.sandbox.shell("c++ -std=c++17 main.cpp -o main && ./main") == "none 64 none none none ");
  CHECK(shipped.sandbox.shell(
            "c++ -std=c++17 -fno-exceptions main.cpp -o main && (./main || echo stopped) 2>/dev/null") ==
        "stopped\n");
}

TEST_CASE("the header compiles whatever its parameters, settings and problems are called") {
  Values winner;
  for (const char* name :
       {"BLOCK", "class", "class_", "linux",     "unix", "typeof",   "and",    "defined", "2d",
        "a-b",   "a_b",   "a b",    "é",         "",     "__LINE__", "Config", "configs", "index",
        "value", "left",  "Value",  "parameter", "NULL", "EOF",      "errno",  "x\\"})
    winner[name] = static_cast<std::int64_t>(winner.size()) + 1;
  winner["a_b"] = std::int64_t{77};
  std::vector<Run> runs;
  for (const char* plugin : {"GEMM", "new", "detail_2", "tuned", "3-d", "3_d", "equal", "NoConfiguration"}) {
    for (const std::int64_t size : {1, 2}) {
      const Values problem{{"SIZE", size}, {"cores", size}, {"device", size}, {"int", size}, {"row", size}};
      runs.push_back(
          searched({.plugin = plugin, .problem = problem, .winner = winner, .constraints = {"SIZE < 9"}}));
    }
  }
  const Shipped shipped(runs);
  const std::string program = R"(
#define configs 5
#include "tuned.hpp"
static_assert(BLOCK == 16 && GEMM == 1 && SIZE == 2 && value == 3 && row == 4 && configs == 5);
#undef configs
#undef GEMM
using namespace tuned::GEMM;
constexpr int found = index_for("A", 90, with_SIZE(SIZE), with_cores(1), with_device(1), with_int(1), with_row(1));
static_assert(configs[found].a_b == 77 && configs[found].class__ != configs[found].class_);
static_assert(parameter(found, "BLOCK").integer > 0 && parameter(found, "BLOCK").type == Type::integer);
#undef BLOCK
static_assert(configs[found].BLOCK == parameter(found, "BLOCK").integer && tuned::new_::config_count == 2);
)";
  for (const char* compiler : {"c++", "clang++-19"}) {
    if (!has_program(compiler)) continue;
    const std::string macros =
        " -include cstdio -include cerrno -DBLOCK=16 -DGEMM=1 -DSIZE=2 -Dvalue=3 -Drow=4 -Ddevice"
        " -Dleft=0 -DValue=0 -DConfig=0";
    shipped.check_compiles(program, compiler + macros);
  }
}

TEST_CASE("shipped values keep their type and their spelling") {
  const std::string awkward = "\"a\\b\" ?\?/ \n";
  const auto at = [&](const Value& size, const Value& jobs, const Value& scale) {
    const Values winner{{"jobs", jobs},
                        {"scale", scale},
                        {"release", "3.10"},
                        {"two", 2.0},
                        {"least", INT64_MIN},
                        {"odd", awkward},
                        {"padded", guess_value("010")},
                        {"half", guess_value("0.50")}};
    return searched({.problem = {{"n", size}}, .winner = winner});
  };
  const Shipped shipped({at("auto", "auto", 0.1), at(std::int64_t{-5}, std::int64_t{2}, std::int64_t{4})});
  shipped.check_compiles(R"(#include <string_view>
using namespace std::literals;
using namespace tuned::demo;
constexpr int one = index_for("A", 90, "auto"), other = index_for("A", 90, -5);
static_assert(one != other && index_for("A", 90, "-5") == other);
static_assert(configs[one].release == "3.10"sv && configs[one].odd == "\"a\\b\" ?\?/ \n"sv);
static_assert(configs[one].least == -9223372036854775807 - 1 && configs[one].two / 4 == 0.5);
static_assert(configs[other].jobs == "2"sv && configs[other].scale == 4 && configs[one].scale == 0.1);
static_assert(parameter(one, "jobs").type == Type::text && parameter(other, "jobs").integer == 2);
static_assert(parameter(other, "scale").type == Type::integer && parameter(other, "scale").text == "4"sv);
static_assert(parameter(one, "two").type == Type::real && parameter(one, "two").text == "2.0"sv);
static_assert(configs[one].padded == 10 && parameter(one, "padded").text == "010"sv);
)");
  for (const char* line : {"jobs = 2\n", "scale = 4\n", "scale = 0.1\n", "two = 2.0\n", "half = 0.50\n",
                           "padded = 10\n", "{ n = -5 }"})
    CHECK_CONTAINS(shipped.sandbox.read("tuned.toml"), line);
}

TEST_CASE("exported TOML reads back to the same names and values") {
  Random random(3);
  for (int round = 0; round < 200; ++round) {
    Values values;
    for (int i = 0; i < 5; ++i)
      values[to_string(random_shipped_value(random))] = random_shipped_value(random);
    const ExportTable table{.name = to_string(random_shipped_value(random)),
                            .configs = {{.backend = "cpu", .variant = "v", .parameters = values}},
                            .rows = {{.sizes = values, .limits = {.not_at = {values}}}}};
    const std::string text = winners_toml({table});
    INFO(text);
    const toml::table root = toml::parse(text);
    const auto read = root[table.name];
    for (const auto place : {read["configs"][0], read["rows"][0]["problem"], read["rows"][0]["not_at"][0]}) {
      for (const auto& [name, value] : values) {
        REQUIRE(place[name].node() != nullptr);
        CHECK(value_in_toml(*place[name].node()) == value);
      }
    }
  }
}

}  // namespace tune::test
