// Finds a program's kernels, and what its Kokkos lets a tool choose.
#include "plugins/kokkos/survey.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "plugins/kokkos/tool/policy_values.hpp"

namespace kokkos_plugin {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Survey, report, program_seconds, repeats_iterations, notes)

namespace {

// No fair tile makes a kernel this much slower than Kokkos's own.
constexpr double repeating_factor = 8;
constexpr double repeating_allowance_s = 0.02;
constexpr std::uint64_t most_nested_contexts = 32;

std::filesystem::path survey_path(const std::filesystem::path& workspace) {
  return workspace / "kokkos-survey.json";
}

ToolRun first_look(command::Runner& runner, Survey& survey) {
  runner.prepare_default();
  try {
    return run_with_tool(runner, {.lets_kokkos_ask = true, .times_kernels = true});
  } catch (const tune::StageError& error) {
    if (error.status() == TUNE_BAD_INPUT) throw;
    survey.notes.push_back(
        fmt::format("no tile or team is searched, since the program fails with KOKKOS_TUNE_INTERNALS, as it "
                    "may if several threads launch kernels: {}",
                    error.what()));
  }
  return run_with_tool(runner, {.times_kernels = true});
}

// 16x16, 8x8x8 and so on.
std::string fair_tile(int rank) {
  constexpr int largest_tile_bits = 9;
  return tune::join(command::Words(rank, std::to_string(1 << (largest_tile_bits / rank))),
                    {&kokkos_tool::extent_separator, 1});
}

// Such a Kokkos multiplies its count of tiles by the old count, where it should replace it. Every trial would
// then run into its deadline, so one kernel is tried first.
void look_for_repeated_iterations(command::Runner& runner, Survey& survey) {
  const auto seconds_at_risk = [](const Timing& timing) { return counts_tiles(timing) ? timing.seconds : 0; };
  const auto longest = std::ranges::max_element(survey.report.timings, {}, seconds_at_risk);
  if (longest == survey.report.timings.end() || seconds_at_risk(*longest) == 0) return;
  const Choice choice{*longest, fair_tile(longest->rank)};
  const double limit_s = repeating_factor * longest->seconds + repeating_allowance_s;
  try {
    const ToolRun run = run_with_tool(
        runner,
        {.choices = {choice}, .times_kernels = true, .limit_s = 2 * survey.program_seconds + limit_s + 1});
    survey.repeats_iterations =
        run.report && std::ranges::any_of(run.report->timings, [&](const Timing& timing) {
          return timing.label == choice.label && timing.seconds > limit_s;
        });
  } catch (const tune::StageError& error) {
    if (error.status() == TUNE_BAD_INPUT) throw;
    // The search traces any failure but that of being stopped.
    survey.repeats_iterations = error.status() == TUNE_INVALID;
  }
  if (!survey.repeats_iterations) return;
  survey.notes.push_back(
      fmt::format("the tiles of reductions and of kernels on the host are not searched, since {} took over "
                  "{} times as long with the tile {}. Kokkos 3.4 to 4.6 runs their iterations many times "
                  "once a tool sets a tile. To mend that, add \"m_num_tiles = 1;\" at the start of "
                  "init_helper in its KokkosExp_MDRangePolicy.hpp, and rebuild the program",
                  choice.label, repeating_factor, choice.value));
}

}  // namespace

bool counts_tiles(const Timing& timing) {
  return timing.kind == kokkos_tool::kind::tile &&
         (kokkos_tool::is_host_space(timing.space) || timing.is_reduction);
}

void make_survey(command::Runner& runner) {
  Survey survey;
  ToolRun run;
  try {
    run = first_look(runner, survey);
  } catch (const tune::StageError& error) {
    common::reject("the program's kernels cannot be found: {}", error.what());
  }
  if (!run.report)
    common::reject(
        "the program did not load the tool library, so its kernels cannot be seen. It must call "
        "Kokkos::initialize, with a "
        "Kokkos that has Kokkos_ENABLE_LIBDL, and end by exit or return. For any other program, use plugin = "
        "\"command\"");
  survey.report = *run.report;
  survey.program_seconds = survey.report.seconds;
  // Starting the program takes time too.
  if (runner.recipe().time_pattern.empty() && runner.benchmarks_ms().empty())
    survey.program_seconds = std::max(survey.program_seconds, run.outcome.time_ms / 1000);
  if (!survey.report.has_tuning)
    survey.notes.emplace_back(
        "the program's Kokkos was built without tuning, so its kernels are only timed. Configure Kokkos with "
        "-DKokkos_ENABLE_TUNING=ON (in Spack, kokkos+tuning), and rebuild the program");
  if (survey.report.open_contexts > most_nested_contexts)
    survey.notes.emplace_back(
        "with KOKKOS_TUNE_INTERNALS, the program leaves tuning contexts open, which leaks memory. Kokkos "
        "before 4.5 does so at every launch, so take a later one before you use exported choices in long "
        "runs");
  look_for_repeated_iterations(runner, survey);
  tune::write_file_atomically(
      survey_path(runner.context().workspace),
      nlohmann::json(survey).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

std::optional<Survey> load_survey(const std::filesystem::path& workspace) {
  if (!exists(survey_path(workspace))) return std::nullopt;
  return nlohmann::json::parse(tune::read_file(survey_path(workspace), UINT64_MAX)).get<Survey>();
}

}  // namespace kokkos_plugin
