// The search of a program's parts, with a fake runner and a fake clock.
#include <fmt/core.h>

#include <cmath>

#include "base/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/tuner/fake_runner.hpp"
#include "tuner/engine/engine.hpp"

namespace tune::test {
namespace {

constexpr int kernel_count = 10;

std::string kernel_name(int kernel) {
  return fmt::format("k{}", kernel);
}

// A bowl over the logarithms of the tile's sides, whose bottom of 1 ms lies elsewhere for each kernel.
double kernel_ms(int kernel, const Value& tile) {
  if (tile == Value("auto")) return kernel == 0 ? 0.9 : 2;
  const std::vector<std::string> sides = split(to_string(tile), 'x');
  const double rows = std::log2(std::stod(sides[0])) - kernel % 4;
  const double columns = std::log2(std::stod(sides[1])) - (2 + kernel % 5);
  return 1 + 0.05 * (rows * rows + columns * columns);
}

Declaration tiled_kernels() {
  std::vector<Value> tiles{"auto"};
  for (int rows = 1; rows < 1024; rows *= 2) {
    for (int columns = 1; rows * columns < 1024; columns *= 2)
      tiles.emplace_back(fmt::format("{}x{}", rows, columns));
  }
  Declaration declaration{.variants = {{.backend = "external", .name = "program"}}};
  for (int kernel = 0; kernel < kernel_count; ++kernel) {
    const std::string name = kernel_name(kernel);
    declaration.variants.front().parameters.push_back({.name = name, .values = tiles});
    declaration.parts.push_back(
        {.name = name, .parameter = name, .separator = "x", .share = 0.1, .is_searched = true});
  }
  return declaration;
}

struct PartsRun {
  Summary tune() {
    static const Declaration declaration = tiled_kernels();
    static const Space space(declaration.variants, {}, {});
    FakeRunner runner(declaration, [this](const Request& request) { return launch(request); }, clock_s);
    Budget budget(budget_s, [this] { return clock_s; });
    Observer silent;
    Engine engine(specification, space, runner, silent, budget);
    for (bool goes_on = true; goes_on;) goes_on = engine.step();
    Summary summary = engine.conclude();
    trials = engine.trials();
    return summary;
  }

  [[nodiscard]] Trial launch(const Request& request) const {
    if (is_wrong && is_wrong(request)) return {.status = Status::wrong, .reason = "off by one"};
    Trial trial{.time_ms = start_ms ? start_ms(request) : 0};
    for (int kernel = 0; kernel < kernel_count; ++kernel) {
      const double time_ms = kernel_ms(kernel, request.config.parameters.at(kernel_name(kernel)));
      if (request.times_parts) trial.parts_ms[kernel_name(kernel)] = time_ms;
      *trial.time_ms += time_ms;
    }
    return trial;
  }

  Specification specification{.timeout_s = 30, .strategy = "model", .max_trials = 30};
  std::optional<double> budget_s;
  std::function<bool(const Request&)> is_wrong;
  std::function<double(const Request&)> start_ms;  // What the program takes beside its kernels.
  Trials trials;
  double clock_s = 0;
};

bool has_choice(const Request& request, const char* kernel) {
  return request.config.parameters.at(kernel) != Value("auto");
}

}  // namespace

TEST_CASE("thirty trials find the best of each of ten parts, and one that cannot gain keeps its default") {
  PartsRun run;
  const Summary summary = run.tune();
  CHECK(run.trials.all().size() <= 30);
  REQUIRE(summary.parts.size() == kernel_count);
  CHECK(summary.best->parameters.at("k0") == Value("auto"));
  CHECK(!summary.parts.front().speed_up);
  for (int kernel = 1; kernel < kernel_count; ++kernel) {
    CHECK(kernel_ms(kernel, summary.best->parameters.at(kernel_name(kernel))) == 1);
    CHECK(std::abs(summary.parts[kernel].speed_up.value() - 2) < 1e-9);
  }
}

TEST_CASE("clear gains of the parts win beside a noisy start, unless the whole is shown to be slower") {
  const double penalty_ms = GENERATE(30.0, 3000.0);
  PartsRun run;
  std::map<bool, int> launches;
  run.start_ms = [&](const Request& request) {
    const bool is_tuned = has_choice(request, "k5");
    const int jitter_ms = 40 * (launches[is_tuned]++ * (is_tuned ? 3 : 2) % 5);
    return 500 + jitter_ms + (is_tuned ? penalty_ms : 0);
  };
  const Summary summary = run.tune();
  CHECK((summary.best == summary.default_config) == (penalty_ms > 1000));
  CHECK(summary.unresolved.size() == (penalty_ms > 1000 ? 0 : 1));
}

TEST_CASE("a part that is wrong with every value is found and given up, and the others still gain") {
  PartsRun run;
  run.specification.max_trials = 60;
  run.is_wrong = [](const Request& request) { return has_choice(request, "k6"); };
  const Summary summary = run.tune();
  CHECK(summary.best->parameters.at("k6") == Value("auto"));
  CHECK(kernel_ms(5, summary.best->parameters.at("k5")) == 1);
  REQUIRE(summary.notes.size() == 1);
  CHECK_CONTAINS(summary.notes.front(),
                 "k6 failed with 3 of the 3 values that it tried, and was not searched further");
}

TEST_CASE("parts that are wrong only together do not both win") {
  PartsRun run;
  run.specification.max_trials = 60;
  run.is_wrong = [](const Request& request) {
    return has_choice(request, "k2") && has_choice(request, "k7");
  };
  const Summary summary = run.tune();
  CHECK(!run.is_wrong({.config = *summary.best}));
  CHECK(summary.best->parameters.at("k9") != Value("auto"));
}

TEST_CASE("a failure that does not repeat bars every part that had a value in it, also after resuming") {
  PartsRun run;
  int launches = 0;
  run.is_wrong = [&](const Request& request) { return has_choice(request, "k4") && ++launches == 3; };
  const Summary summary = run.tune();
  CHECK(summary.best->parameters.at("k4") == Value("auto"));
  CHECK_CONTAINS(join(summary.notes, "\n"), "as a race would");

  PartsRun resumed;
  resumed.specification.earlier_trials = run.trials;
  CHECK(resumed.tune().best->parameters.at("k4") == Value("auto"));
}

TEST_CASE("a combination that fails only after its screening does not win") {
  PartsRun run;
  const Action failing = GENERATE(Action::sample, Action::verify);
  run.is_wrong = [&](const Request& request) {
    return request.action == failing && has_choice(request, "k3");
  };
  CHECK(run.tune().best->parameters.at("k3") == Value("auto"));
}

TEST_CASE("the search of parts keeps to its budget, and goes on from earlier trials") {
  PartsRun first;
  first.specification.max_trials.reset();
  first.budget_s = 4;
  const Summary summary = first.tune();
  CHECK(first.clock_s <= 4.4);
  CHECK(summary.best != summary.default_config);

  PartsRun second;
  second.specification.earlier_trials = first.trials;
  second.specification.max_trials = first.trials.all().size();
  CHECK(second.tune().best == summary.best);
}

}  // namespace tune::test
