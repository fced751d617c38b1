// Compares outputs with the default's, runs the check command, and tests that command on corrupted outputs.
#include "plugins/command/checks.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "plugins/command/outputs.hpp"
#include "plugins/command/reference_outputs.hpp"
#include "plugins/command/undeclared_outputs.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;

constexpr const char* check_log = "check.log";
// Of the files that a launch wrote without their being declared.
constexpr std::size_t max_tested_files = 8;
constexpr std::uint64_t max_tested_bytes = 1 << 30;

void check_against_default(tune::Problem& problem, const std::shared_ptr<Runner>& runner) {
  for (std::size_t i = 0; i < std::max<std::size_t>(runner->recipe().outputs.size(), 1); ++i) {
    problem.check(
        [&problem, runner, i] {
          problem.run_default();
          const std::string text = runner->results()[i];
          if (tune::trim(text).empty())
            common::reject(
                "the default configuration's {} is empty, so nothing could be checked; name its outputs, or "
                "give a check command{}",
                output_name(runner->recipe(), i), runner->recipe().shell_advice);
          adopt_as_reference(*runner, i, text);
          find_undeclared_outputs(*runner, text);
          return std::vector<char>(text.begin(), text.end());
        },
        [runner, i](tune::Outputs&, std::span<const char> expected) {
          require_same(*runner, i, runner->results()[i], {expected.data(), expected.size()});
          require_same_undeclared_outputs(*runner);
        });
  }
}

class CheckCommand {
 public:
  explicit CheckCommand(Runner& runner)
      : runner_(runner), context_(runner.context()), recipe_(runner.recipe()) {}

  // Throws Wrong. The first output that passes is also corrupted, to test the check.
  void judge(bool is_default) {
    const Words results = runner_.results();
    std::string objection;
    const FileActivity activity = context_.watch.observe([&] { objection = run(); });
    for (const fs::path& path : activity.read) {
      if (context_.state.products.contains(path)) context_.state.read.try_emplace(path);
    }
    if (!objection.empty()) {
      if (!std::exchange(context_.state.check_has_refused, true)) context_.state.save(context_.workspace);
      throw tune::Wrong("the check refused it: " + objection +
                        (objection.ends_with(')') ? "" : runner_.log()));
    }
    runner_.report_metrics_in(context_.workspace / check_log);
    if (!context_.state.check_is_tested) test(results, activity, is_default);
    for (const std::size_t index : context_.state.unchecked_outputs)
      require_same(runner_, index, results[index],
                   tune::read_file(expected_path(context_, index), max_tested_bytes));
    if (context_.state.stdout_is_unchecked) require_steady_stdout(runner_, results[0]);
  }

 private:
  // Empty, or why it refuses.
  [[nodiscard]] std::string run() const {
    context_.problem.renew_deadline();
    Invocation invocation = context_.invocation(recipe_.check, runner_.values());
    invocation.in = runner_.stdout_path();
    invocation.out = context_.workspace / check_log;
    return run_program(invocation, recipe_.secrets).failure;
  }

  bool refuses_corruption_of(const fs::path& path, const std::string& contents) {
    return std::ranges::any_of(corruptions_of(contents), [&](const std::string& corrupted) {
      bool refused = false;
      context_.user_files.with_contents(path, corrupted, [&] { refused = !run().empty(); });
      return refused;
    });
  }

  // Files that the launch wrote and the check judges are outputs, declared or not, so no launch may inherit
  // them.
  bool judges_undeclared_files(const FileActivity& by_check) {
    const std::vector<fs::path> declared = runner_.output_paths();
    Paths files = recipe_.outputs.empty() ? context_.trial_folder.written() : Paths();
    for (const fs::path& path : runner_.activity().written) {
      const bool is_candidate =
          by_check.read_first.contains(path) && !runner_.activity().read_first.contains(path);
      if (is_candidate && std::ranges::count(declared, path) == 0 && !context_.watch.is_used_by_others(path))
        files.insert(path);
    }
    bool judges_any = false;
    std::size_t tested = 0;
    for (const fs::path& path : files) {
      if (++tested > max_tested_files) break;
      if (!fs::is_regular_file(path) || !refuses_corruption_of(path, tune::read_file(path, max_tested_bytes)))
        continue;
      judges_any = true;
      if (tune::is_within(path, context_.trial_folder.path())) continue;
      context_.state.leftovers.insert(path);
      if (context_.state.created.contains(path)) fs::remove(path);
    }
    return judges_any;
  }

  void compare_in_its_place(std::size_t index, const std::string& output, bool is_default) {
    if (!is_default) {
      common::reject(
          "the check command does not look at {}, and the default configuration does not pass, so there is "
          "nothing to compare it "
          "with; let the check judge it",
          recipe_.outputs[index]);
    }
    adopt_as_reference(runner_, index, output);
    tune::write_file_atomically(expected_path(context_, index), output);
    context_.state.unchecked_outputs.insert(index);
  }

  // Whether there is any sign that a check that ignores the launch tests the build instead.
  [[nodiscard]] bool tests_the_build(const FileActivity& by_check) const {
    const auto is_product = [&](const fs::path& path) { return context_.state.products.contains(path); };
    return recipe_.check_names_configuration || context_.state.check_has_refused ||
           std::ranges::any_of(by_check.read, is_product);
  }

  void compare_stdout_too(const std::string& output, bool is_default) {
    if (!is_default)
      common::reject(
          "the check command looks neither at the launch's output nor at the build, and the default "
          "configuration does not pass, so there is nothing to compare with; let the check judge the output");
    if (!adopt_steady_stdout(runner_, output))
      common::reject(
          "the check command looks neither at the launch's output nor at the build, and the default "
          "configuration prints other lines each time; let the check judge the output");
  }

  void test(const Words& results, const FileActivity& by_check, bool is_default) {
    const std::vector<fs::path> outputs = runner_.output_paths();
    Words judged;
    std::vector<std::size_t> ignored;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (refuses_corruption_of(outputs[i], results[i])) {
        judged.push_back(recipe_.outputs[i]);
      } else {
        ignored.push_back(i);
      }
    }
    if (judged.empty() && refuses_corruption_of(runner_.stdout_path(),
                                                tune::read_file(runner_.stdout_path(), max_tested_bytes)))
      judged.emplace_back("standard output");
    if (judges_undeclared_files(by_check)) judged.emplace_back("file that the launch wrote");
    // A test of the build, say, has no use for the launch's output.
    if (judged.empty() && (recipe_.check_sees_output || !recipe_.check_sees_configuration))
      common::reject("the check command is broken: it accepts outputs that were corrupted on purpose{}",
                     recipe_.shell_advice);
    context_.problem.gate_step(
        judged.empty() ? "the check command passes; it does not look at the launch's output"
                       : "the check command accepts it, and refuses a corrupted " + tune::join(judged, ", "));
    for (const std::size_t index : ignored) compare_in_its_place(index, results[index], is_default);
    if (judged.empty() && !recipe_.build.empty() && !tests_the_build(by_check))
      compare_stdout_too(results[0], is_default);
    if (recipe_.tolerance && ignored.empty())
      common::reject("the check command judges every output, so tolerance would be ignored");
    context_.state.check_is_tested = true;
    context_.state.save(context_.workspace);
  }

  Runner& runner_;
  WorkerContext& context_;
  const Recipe& recipe_;
};

// An output that the check ignores is compared with the default's, so the check is tested on that one if it
// passes.
void try_default(Runner& runner) {
  try {
    runner.prepare_default();
    runner.launch();
    CheckCommand(runner).judge(true);
  } catch (const tune::StageError& error) {
    if (error.status() == TUNE_BAD_INPUT)
      throw;  // Any other failure is recorded when the default has its trial.
  }
}

void check_by_command(tune::Problem& problem, const std::shared_ptr<Runner>& runner) {
  problem.check(
      [runner] {
        if (!runner->recipe().outputs.empty() || !runner->recipe().build.empty()) try_default(*runner);
        return std::vector<char>();
      },
      [runner](tune::Outputs&, std::span<const char>) { CheckCommand(*runner).judge(false); });
}

// Empty if the default's standard output has become the reference, and otherwise why not.
std::string adopt_stdout_beside_test(Runner& runner) {
  try {
    runner.prepare_default();
    runner.launch();
    if (!runner.benchmarks_ms().empty()) {
      runner.context().problem.gate_step("the same benchmarks run, and none reports an error");
      return "benchmarks print no result";
    }
    const std::string output = runner.results()[0];
    find_undeclared_outputs(runner, output);
    // A line that varies may hold the only sign of a fault.
    if (runner.recipe().test_misses_parameter) return adopt_whole_stdout(runner, output) ? "" : "it is empty";
    return adopt_steady_stdout(runner, output) ? "" : "its lines differ from launch to launch";
  } catch (const tune::StageError& error) {
    if (error.status() == TUNE_BAD_INPUT) throw;
    return "the default configuration fails";
  }
}

// A test sees the build, and not the launch. So what a launch prints and writes is compared too.
void check_beside_test(tune::Problem& problem, const std::shared_ptr<Runner>& runner) {
  problem.check(
      [&problem, runner] {
        const Recipe& recipe = runner->recipe();
        const std::string obstacle = adopt_stdout_beside_test(*runner);
        const std::string words = "standard output is not compared, since " + obstacle;
        if (!obstacle.empty() && recipe.test_misses_all_parameters)
          common::reject("{}, and the test gets no parameter; name the outputs, or give a check command",
                         words);
        if (!obstacle.empty() && recipe.test_misses_parameter) {
          problem.note(
              words +
              ", so no result is checked for the parameters that only run names; name them in test too");
        } else if (!obstacle.empty() && runner->benchmarks_ms().empty()) {
          problem.note(words);
        }
        return std::vector<char>();
      },
      [runner](tune::Outputs&, std::span<const char>) {
        if (runner->context().state.stdout_is_unchecked) require_steady_stdout(*runner, runner->results()[0]);
        require_same_undeclared_outputs(*runner);
      });
}

}  // namespace

void declare_checks(tune::Problem& problem, const std::shared_ptr<Runner>& runner) {
  problem.gate_step("the exit status is 0");
  const Recipe& recipe = runner->recipe();
  if (!recipe.test.empty()) problem.gate_step("its build passes the test command");
  if (!recipe.check.empty()) {
    check_by_command(problem, runner);
  } else if (recipe.test.empty() || !recipe.outputs.empty() || recipe.tolerance) {
    check_against_default(problem, runner);
  } else {
    check_beside_test(problem, runner);
  }
}

}  // namespace command
