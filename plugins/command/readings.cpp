// What the first launches show of units, commas and benchmarks is kept in the run's state, for all workers.
#include "plugins/command/readings.hpp"

#include "base/error.hpp"

namespace command {
namespace {

std::filesystem::path benchmark_file(const WorkerContext& context) {
  return context.workspace / "benchmarks" / "times.json";
}

double printed_time_ms(WorkerContext& context, const TimeFinder& finder) {
  CommaEvidence& commas = context.state.commas;
  const CommaEvidence before = commas;
  for (const std::filesystem::path& stream : {context.stdout_path(), context.stderr_path()}) {
    std::optional<double> time_ms;
    try {
      time_ms = finder.last_time_ms(without_colours(read_output(stream)), commas);
    } catch (const tune::BadInput& error) {
      throw tune::BadInput(context.recipe.secrets.mask(error.what()) + context.log());
    }
    if (commas != before) context.state.save(context.workspace);
    if (time_ms > 0) return *time_ms;
  }
  throw tune::Wrong("it printed no positive time that matches " + context.recipe.time_pattern +
                    context.recipe.shell_advice + context.log());
}

}  // namespace

std::string read_output(const std::filesystem::path& path) {
  try {
    return tune::read_file(path, max_output_bytes);
  } catch (const tune::InputError& error) {
    throw tune::Wrong(error.what());
  }
}

Readings::Readings(const Recipe& recipe) {
  if (!recipe.time_pattern.empty()) time_finder_.emplace(recipe.time_pattern, recipe.time_unit_ms);
  for (const auto& [name, pattern] : recipe.metric_patterns) metric_finders_.try_emplace(name, name, pattern);
}

void Readings::ask_for_benchmarks(const WorkerContext& context, Invocation& invocation) {
  if (!context.recipe.may_be_benchmarks()) return;
  const std::filesystem::path file = benchmark_file(context);
  if (!benchmark_writes_) benchmark_writes_.emplace(file.parent_path());
  std::filesystem::remove(file);
  benchmark_writes_->take_count();
  ask_for_benchmark_file(invocation, file);
}

std::optional<double> Readings::time_ms(WorkerContext& context) {
  if (time_finder_) return printed_time_ms(context, *time_finder_);
  if (context.recipe.may_be_benchmarks()) read_benchmarks(context);
  if (benchmarks_ms_.empty()) return std::nullopt;
  return geometric_mean_ms(benchmarks_ms_);
}

// The first launch that succeeds settles whether this is a Google Benchmark program, and what it measures.
void Readings::read_benchmarks(WorkerContext& context) {
  RunState& state = context.state;
  benchmarks_ms_.clear();
  const bool has_file = std::filesystem::exists(benchmark_file(context));
  if (benchmark_writes_->take_count() > 1)
    common::reject(
        "run starts several Google Benchmark programs, of which only the last could be seen; start one, or "
        "give a time pattern");
  try {
    if (has_file) benchmarks_ms_ = parse_benchmark_times(read_output(benchmark_file(context)));
    if (state.has_launched) require_same_benchmarks(benchmarks_ms_, state.benchmarks);
  } catch (const tune::Wrong& error) {
    throw tune::Wrong(context.recipe.secrets.mask(error.what()) + context.log());
  }
  if (state.has_launched) return;
  if (has_file && benchmarks_ms_.empty())
    common::reject("the program ran no benchmark; look at its --benchmark_filter{}", context.log());
  state.has_launched = true;
  for (const auto& [name, time_ms] : benchmarks_ms_) state.benchmarks.insert(name);
  state.save(context.workspace);
  if (benchmarks_ms_.size() == 1)
    context.problem.note("the time is that of one iteration of " + *state.benchmarks.begin());
  if (benchmarks_ms_.size() > 1)
    context.problem.note(fmt::format(
        "the time is the geometric mean of {} benchmarks' times for one iteration", benchmarks_ms_.size()));
}

void Readings::report_metrics_in(WorkerContext& context, const std::filesystem::path& file) const {
  if (metric_finders_.empty()) return;
  RunState& state = context.state;
  const auto known = std::pair(state.commas, state.metric_units);
  const std::string text = without_colours(read_output(file));
  for (const auto& [name, finder] : metric_finders_) {
    std::optional<PrintedMetric> printed;
    try {
      printed = finder.last_value(text, state.commas);
    } catch (const tune::BadInput& error) {
      throw tune::BadInput(context.recipe.secrets.mask(error.what()) + context.log());
    }
    if (!printed) continue;
    const std::string& unit = state.metric_units.try_emplace(name, printed->unit).first->second;
    if (unit != printed->unit)
      common::reject("the metric {} is printed in '{}' and in '{}'; let the program keep to one unit{}", name,
                     unit, printed->unit, context.log());
    context.problem.metric(name, printed->value);
  }
  if (known != std::pair(state.commas, state.metric_units)) state.save(context.workspace);
}

std::string Readings::without_time_and_metrics(const std::string& printed) const {
  if (!time_finder_ && metric_finders_.empty()) return printed;
  const std::vector<Span> codes = colour_codes_in(printed);
  const std::string plain = without_spans(printed, codes);
  std::vector<Span> varying = time_finder_ ? time_finder_->varying_spans(plain) : std::vector<Span>();
  for (const auto& [name, finder] : metric_finders_)
    std::ranges::copy(finder.varying_spans(plain), std::back_inserter(varying));
  // Every other byte counts, since colours may be the result, and the output may be binary.
  return without_spans(printed, spans_with_colours(std::move(varying), codes));
}

}  // namespace command
