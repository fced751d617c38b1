// Runs the test command, and remembers its verdicts.
#include "plugins/command/build_tests.hpp"

#include "plugins/command/parallel_builds.hpp"
#include "plugins/command/test_output.hpp"

namespace command {
namespace {

constexpr std::size_t examined_log_bytes = 1 << 20;
constexpr int passes_of_a_suspect = 5;

// ctest otherwise hides the names of the cases within a failed test.
constexpr const char* ctest_shows_failures = "CTEST_OUTPUT_ON_FAILURE=1";

// A test that cannot fail would pass every build.
void require_real_test(const WorkerContext& context, const std::filesystem::path& log) {
  const Recipe& recipe = context.recipe;
  if (ran_no_tests(last_bytes(log, examined_log_bytes)))
    common::reject("the test command ran no test, so it would pass any build{}", logged({log}));
  const bool builds_only_into_dir = context.state.has_private_build && !context.state.builds_take_turns;
  if (builds_only_into_dir && !recipe.test_names_configuration)
    common::reject(
        R"(the build writes only into {{dir}}, which the test command does not name, so it tests something else; write, say, test = ["ctest", "--test-dir", "{{dir}}"])");
}

// Empty if it passes.
std::string run_test(WorkerContext& context, const common::Json& values) {
  RunState& state = context.state;
  context.problem.renew_deadline();
  Invocation invocation =
      context.invocation(context.recipe.test, values, {no_compiled_modules, ctest_shows_failures});
  invocation.out = context.workspace / "test.log";
  std::string failure;
  const FileActivity activity =
      context.watch.observe([&] { failure = run_program(invocation, context.recipe.secrets).failure; });
  if (failure.starts_with("cannot start") && state.tests.empty())
    common::reject("the test command: {}", failure);
  if (failure.empty()) require_real_test(context, invocation.out);
  state.tests_take_turns = state.tests_take_turns || activity.has_changes;
  return failure;
}

}  // namespace

std::string test_key(const Recipe& recipe, const std::string& build_key, common::Json values) {
  values["dir"] = "";
  return tune::hash_bytes(build_key + common::plain_text(expand_all(recipe.test, values)));
}

bool require_test_passes(WorkerContext& context, const std::string& build_key, const common::Json& values) {
  if (context.recipe.test.empty()) return false;
  RunState& state = context.state;
  const std::string key = test_key(context.recipe, build_key, values);
  const bool is_new = !state.tests.contains(key);
  if (is_new) {
    // Tests may collide, as over a port, but a race also shows best under load.
    const bool is_suspect = test_failed_ahead(context.workspace, build_key);
    std::string failure = run_test(context, values);
    for (int passes = 1; is_suspect && failure.empty() && passes < passes_of_a_suspect; ++passes)
      failure = run_test(context, values);
    if (is_suspect && failure.empty()) {
      context.problem.note(
          fmt::format("a build failed its test beside other builds and then passed it {} times alone, so the "
                      "tests now take turns",
                      passes_of_a_suspect));
      state.tests_take_turns = true;
    }
    state.tests[key] = failure;
    state.save(context.workspace);
  }
  if (!state.tests.at(key).empty()) throw tune::Wrong("its build fails the test: " + state.tests.at(key));
  return is_new;
}

bool test_passes_ahead(const Recipe& recipe, const common::Json& values, const Words& variables,
                       const std::filesystem::path& log) {
  Invocation invocation = invocation_of(recipe, recipe.test, values, variables);
  invocation.out = log;
  return succeeds(invocation) && !ran_no_tests(last_bytes(log, examined_log_bytes));
}

}  // namespace command
