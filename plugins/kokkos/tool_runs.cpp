// Talks to the tool library through variables and files in the workspace.
#include "plugins/kokkos/tool_runs.hpp"

#include <algorithm>

#include "base/process.hpp"

namespace kokkos_plugin {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t max_report_bytes = 256 << 20;
// Kokkos 3.7 renamed the first to the second. It takes both if they are equal.
constexpr std::array library_variables{"KOKKOS_PROFILE_LIBRARY", "KOKKOS_TOOLS_LIBS"};

command::Words tool_variables(const ToolSettings& settings, const fs::path& choices,
                              const fs::path& reports) {
  const bool is_asked = settings.lets_kokkos_ask || !settings.choices.empty();
  const bool is_loaded = is_asked || settings.times_kernels;
  const fs::path library = tune::program_folder().parent_path() / "lib/libtruetune-kokkos.so";
  command::Words variables{
      fmt::format("{}={}", kokkos_tool::choices_variable, choices.string()),
      fmt::format("{}={}", kokkos_tool::report_variable, settings.times_kernels ? reports.string() : "")};
  if (is_asked) variables.emplace_back("KOKKOS_TUNE_INTERNALS=1");
  for (const char* name : library_variables) {
    // A profiler from the user's shell would slow only the default.
    if (is_loaded || std::getenv(name) != nullptr)
      variables.push_back(fmt::format("{}={}", name, is_loaded ? library.string() : ""));
  }
  return variables;
}

// Kokkos names the kernel that fills a View after that View.
std::string merged_label(const Timing& timing) {
  const bool is_of_a_view = timing.kind.empty() && timing.label.starts_with("Kokkos::View::");
  return is_of_a_view ? timing.label.substr(0, timing.label.find(" [")) : timing.label;
}

void add_timing(Timing& sum, const Timing& timing) {
  if (std::tie(sum.kind, sum.rank, sum.space) != std::tie(timing.kind, timing.rank, timing.space) &&
      !timing.kind.empty())
    sum.kind = kokkos_tool::kind::several;
  sum.launches += timing.launches;
  sum.answers += timing.answers;
  sum.seconds += timing.seconds;
  sum.least_seconds = std::min(sum.least_seconds, timing.least_seconds);
  sum.view_bytes.insert(timing.view_bytes.begin(), timing.view_bytes.end());
  sum.encloses_choices |= timing.encloses_choices;
}

std::optional<Report> sum_of_reports(const fs::path& folder) {
  std::optional<Report> sum;
  std::map<std::pair<std::string, bool>, Timing> timings;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    const auto json = nlohmann::json::parse(tune::read_file(file, max_report_bytes), nullptr, false);
    // The process was ended while it wrote.
    if (json.is_discarded()) continue;
    Report report = json.get<Report>();
    for (Timing& timing : std::exchange(report.timings, {})) {
      timing.label = merged_label(timing);
      const auto [entry, is_new] =
          timings.try_emplace({timing.label, timing.kind == kokkos_tool::kind::variable}, timing);
      if (!is_new) add_timing(entry->second, timing);
    }
    report.seconds += sum ? sum->seconds : 0;
    sum = report;
  }
  for (const auto& [key, timing] : timings) sum->timings.push_back(timing);
  return sum;
}

}  // namespace

ToolRun run_with_tool(command::Runner& runner, const ToolSettings& settings) {
  const fs::path choices = runner.context().workspace / "kokkos-choices.json";
  const fs::path reports = runner.context().workspace / "kokkos-reports";
  tune::write_file_atomically(
      choices, nlohmann::json{{"format", kokkos_tool::choices_format}, {"choices", settings.choices}}.dump());
  const auto begin = [=] {
    fs::remove_all(reports);
    fs::create_directory(reports);
    return tool_variables(settings, choices, reports);
  };
  const command::Outcome outcome = runner.launch({.begin = begin, .limit_s = settings.limit_s});
  return {.outcome = outcome, .report = sum_of_reports(reports)};
}

void require_no_other_tool(const command::Recipe& recipe) {
  for (const std::string& word : recipe.spellings) {
    const auto sets = [&](const std::string& name) { return word.starts_with(name + "="); };
    if (std::ranges::any_of(library_variables, sets) || word.starts_with("--kokkos-tools-lib") ||
        sets("KOKKOS_TUNE_INTERNALS"))
      common::reject("the config file has {}, which Truetune sets itself; leave it out",
                     word.substr(0, word.find('=')));
  }
}

}  // namespace kokkos_plugin
