// Tunes any program through its build and run commands.
#include <tune/plugin.hpp>

#include "base/error.hpp"
#include "plugins/command/builds.hpp"
#include "plugins/command/outputs.hpp"
#include "plugins/common/files.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;
using common::Json;

constexpr std::uint64_t max_output_bytes = 1 << 30;
// An output outside the trial's folder is the user's file, so it is aged instead of removed.
const fs::file_time_type long_ago = fs::file_time_type::clock::now() - std::chrono::years(20);

// The configuration that was last prepared, and what its last launch left.
class Runner {
 public:
  Runner(Recipe recipe, fs::path workspace) : recipe_(std::move(recipe)), workspace_(std::move(workspace)) {
    if (!recipe_.time_pattern.empty()) time_finder_.emplace(recipe_.time_pattern);
  }

  [[nodiscard]] const Recipe& recipe() const { return recipe_; }

  void prepare(const tune::Trial& trial) {
    current_path(recipe_.description.folder);
    values_ = values_of(trial, recipe_.description);
    furnish(workspace_ / "trial", recipe_, values_, workspace_);
    values_["dir"] = (workspace_ / "trial").string();
    values_["stdout"] = (workspace_ / "stdout").string();
  }

  void launch(const tune::Trial& trial) const {
    for (const std::string& output : expand_all(recipe_.outputs, values_)) {
      std::error_code missing;
      if (output.starts_with(workspace_.string())) fs::remove(output, missing);
      fs::last_write_time(output, long_ago, missing);
    }
    const Outcome outcome =
        run_program(expand_all(recipe_.run, values_), expand_all(recipe_.variables, values_),
                    {.out = workspace_ / "stdout", .err = workspace_ / "stderr"});
    if (!outcome.failure.empty()) throw tune::StageError(TUNE_CRASHED, outcome.failure);
    trial.report(time_finder_ ? printed_time_ms() : outcome.time_ms, outcome.peak_bytes);
  }

  // The contents of each output file, or of standard output without the time.
  [[nodiscard]] Words results() const {
    Words contents;
    for (const std::string& output : expand_all(recipe_.outputs, values_)) {
      std::error_code missing;
      if (fs::last_write_time(output, missing) < long_ago + std::chrono::hours(1) || missing)
        throw tune::Wrong(recipe_.outputs[contents.size()] + " was not written");
      contents.push_back(read_output(output));
    }
    if (!contents.empty()) return contents;
    contents.push_back(read_output(workspace_ / "stdout"));
    if (time_finder_) time_finder_->take_from(contents.back());
    return contents;
  }

  // Empty, or why the check command refuses.
  [[nodiscard]] std::string objection() const {
    return run_program(expand_all(recipe_.check, values_), expand_all(recipe_.variables, values_),
                       {.in = workspace_ / "stdout", .out = workspace_ / "check.log"})
        .failure;
  }

  void require_sensitive_check() const {
    Words files = expand_all(recipe_.outputs, values_);
    files.push_back(workspace_ / "stdout");
    std::map<std::string, std::string> originals;
    for (const std::string& file : files)
      common::write_file(absolute(fs::path(file)), corrupted(originals[file] = read_output(file)));
    const bool fooled = objection().empty();
    for (const auto& [file, contents] : originals) common::write_file(absolute(fs::path(file)), contents);
    if (fooled)
      common::reject("the check command is broken: it accepts outputs that were corrupted on purpose");
  }

 private:
  static std::string read_output(const fs::path& path) {
    try {
      return common::read_file(path, max_output_bytes);
    } catch (const tune::BadInput& error) {
      throw tune::Wrong(error.what());
    }
  }

  [[nodiscard]] double printed_time_ms() const {
    for (const char* stream : {"stdout", "stderr"}) {
      std::string text = read_output(workspace_ / stream);
      if (const std::optional<double> figure = time_finder_->take_from(text); figure > 0)
        return *figure * recipe_.time_unit_ms;
    }
    throw tune::Wrong("it printed no positive time that matches " + recipe_.time_pattern);
  }

  Recipe recipe_;
  fs::path workspace_;
  std::optional<TimeFinder> time_finder_;
  Json values_;
};

void check_against_default(tune::Problem& problem, const std::shared_ptr<Runner>& runner) {
  const Recipe& recipe = runner->recipe();
  const Words names = recipe.outputs.empty() ? Words{"standard output"} : recipe.outputs;
  for (std::size_t i = 0; i < names.size(); ++i) {
    problem.gate_step(names[i] + (recipe.tolerance ? " is within the tolerance of" : " equals") +
                      " the default configuration's");
    problem.check(
        [&problem, runner, i, name = names[i]] {
          problem.run_default();
          const std::string text = runner->results()[i];
          if (text.find_first_not_of(" \t\r\n") == std::string::npos)
            common::reject(
                "the default configuration's {} is empty, so nothing could be checked; name its outputs, or "
                "give a check command",
                name);
          return std::vector<char>(text.begin(), text.end());
        },
        [runner, i, name = names[i]](tune::Outputs&, std::span<const char> expected) {
          require_same(name, runner->results()[i], {expected.data(), expected.size()},
                       runner->recipe().tolerance);
        });
  }
}

// The first output that passes is also corrupted, to test the check, if it is known what the check reads.
void check_by_command(tune::Problem& problem, const std::shared_ptr<Runner>& runner) {
  const bool testable = runner->recipe().check_sees_output;
  problem.gate_step(testable ? "the check command accepts it, and refuses a corrupted output"
                             : "the check command accepts it (whether it can refuse was not tested)");
  problem.check([] { return std::vector<char>(); },
                [runner, testable, tested = problem.workspace() / "check tested"](tune::Outputs&,
                                                                                  std::span<const char>) {
                  static_cast<void>(runner->results());
                  if (const std::string objection = runner->objection(); !objection.empty())
                    throw tune::Wrong("the check refused it: " + objection);
                  if (!testable || exists(tested)) return;
                  runner->require_sensitive_check();
                  common::write_file(tested, "");
                });
}

void open(tune::Problem& problem) {
  const auto runner = std::make_shared<Runner>(read_recipe(problem), problem.workspace());
  problem.gate_step("the exit status is 0");
  (runner->recipe().check.empty() ? check_against_default : check_by_command)(problem, runner);
  tune::Variant& variant =
      problem.variant("external", "command").prepare([runner](tune::Trial& setup) -> tune::Launch {
        runner->prepare(setup);
        return [runner](tune::Trial& trial) { runner->launch(trial); };
      });
  common::declare_parameters(variant, runner->recipe().description.parameters);
}

}  // namespace
}  // namespace command

TUNE_PLUGIN(
        .name = "command", .summary = "any program, by its build and run commands in a --config file",
        .describe = [](tune::Settings& settings) { common::describe_keys(settings, command::keys); },
        .open = command::open, .is_bad_input = tune::is_input_error)
