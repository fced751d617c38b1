// Keeps and compares the default configuration's outputs.
#include "plugins/command/reference_outputs.hpp"

#include "base/text.hpp"
#include "plugins/command/outputs.hpp"

namespace command {
namespace {

std::string steady_part(const RunState& state, const std::string& output) {
  return without_lines(without_durations(output), state.varying_lines);
}

void expect_stdout(WorkerContext& context, const std::string& expected) {
  tune::write_file_atomically(expected_path(context, 0), expected);
  context.state.stdout_is_unchecked = true;
  context.state.save(context.workspace);
}

}  // namespace

std::filesystem::path expected_path(const WorkerContext& context, std::size_t index) {
  return context.workspace / fmt::format("expected-{}", index);
}

std::string output_name(const Recipe& recipe, std::size_t index) {
  return recipe.outputs.empty() ? "standard output" : recipe.outputs[index];
}

void adopt_as_reference(Runner& runner, std::size_t index, const std::string& output) {
  const Recipe& recipe = runner.recipe();
  const WorkerContext& context = runner.context();
  const std::string name = output_name(recipe, index);
  if (is_mostly_nan(output))
    common::reject(
        "the default configuration's {} has NaN or infinity where its results should be, so it is no "
        "reference{}",
        name, runner.log());
  context.problem.gate_step(name + (recipe.tolerance ? " is within the tolerance of" : " equals") +
                            " the default configuration's");

  // These two differ from run to run.
  const std::string answer =
      tune::replace_all(tune::replace_all(output, context.workspace.string(), "{workspace}"),
                        recipe.description.folder.string(), "{folder}");
  NumbersAndRest parts{.rest = answer};
  if (recipe.tolerance) parts = split_numbers(answer);
  context.problem.keep_answer(name, std::as_bytes(std::span(parts.rest)), parts.numbers,
                              recipe.tolerance.value_or(tune::Tolerance{}));
}

void require_same(const Runner& runner, std::size_t index, std::string_view got, std::string_view expected) {
  const Recipe& recipe = runner.recipe();
  const std::string difference =
      first_difference(output_name(recipe, index), got, expected, recipe.tolerance, recipe.secrets);
  if (!difference.empty()) throw tune::Wrong(difference + runner.log());
}

bool adopt_steady_stdout(Runner& runner, const std::string& output) {
  WorkerContext& context = runner.context();
  RunState& state = context.state;
  runner.launch();
  const Words first = tune::split(without_durations(output), '\n');
  const Words second = tune::split(without_durations(runner.results()[0]), '\n');
  if (first.size() != second.size()) return false;
  for (std::size_t line = 0; line < first.size(); ++line) {
    if (first[line] != second[line]) state.varying_lines.insert(line);
  }
  const std::string expected = steady_part(state, output);
  if (tune::trim(expected).empty()) return true;
  // Other lines may happen to vary in the next run, which would make it another answer.
  if (state.varying_lines.empty()) {
    adopt_as_reference(runner, 0, expected);
  } else {
    context.problem.gate_step(
        "the lines of standard output that do not vary equal the default configuration's");
  }
  expect_stdout(context, expected);
  return true;
}

bool adopt_whole_stdout(Runner& runner, const std::string& output) {
  const std::string expected = steady_part(runner.context().state, output);
  if (tune::trim(expected).empty()) return false;
  adopt_as_reference(runner, 0, expected);
  expect_stdout(runner.context(), expected);
  return true;
}

void require_steady_stdout(Runner& runner, const std::string& output) {
  const WorkerContext& context = runner.context();
  require_same(runner, 0, steady_part(context.state, output),
               tune::read_file(expected_path(context, 0), UINT64_MAX));
}

}  // namespace command
