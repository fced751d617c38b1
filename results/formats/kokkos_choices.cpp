// A choice is the details that the plugin gave for a part, with the winner's value.
#include "results/formats/kokkos_choices.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "results/records/json_codec.hpp"
#include "results/store/series.hpp"

namespace tune {
namespace {

// Empty if its winner is to be shipped.
std::string why_not_shipped(const Run& run) {
  if (run.best() == nullptr) return "it has no winner";
  const Summary& summary = *run.summary;
  if (summary.default_config && std::ranges::count(summary.ties, *summary.default_config) > 0)
    return "its winner ties with Kokkos's own choices";
  return "";
}

Json choices_of(const Run& run) {
  Json choices = Json::array();
  const Values& winner = run.best()->config.parameters;
  for (const PartResult& part : run.summary->parts) {
    const auto value = winner.find(part.parameter);
    if (value == winner.end() || value->second == Value("auto")) continue;
    Json choice = parse_json(part.details);
    if (!choice.is_object()) throw InputError("the run does not describe its kernel {}", part.name);
    choice["value"] = to_string(value->second);
    choices.push_back(std::move(choice));
  }
  return choices;
}

}  // namespace

std::string kokkos_choices(const Entries& entries, const std::function<void(const std::string&)>& remark) {
  std::string lines;
  for (const Entry* entry : newest_runs(entries)) {
    const Run& run = entry->run;
    const auto has_details = [](const PartResult& part) { return part.share.has_value(); };
    if (run.best() != nullptr && std::ranges::none_of(run.summary->parts, has_details))
      throw InputError("{} is no run of a Kokkos program: its plugin is {}", entry->path.string(),
                       run.header.plugin);
    const std::string reason = why_not_shipped(run);
    const Json choices = reason.empty() ? choices_of(run) : Json::array();
    if (choices.empty())
      remark(fmt::format("{} adds no choice: {}", entry->path.string(),
                         reason.empty() ? "Kokkos's own have won" : reason));
    for (const Json& choice : choices) lines += (lines.empty() ? "\n" : ",\n") + dump_line(choice);
  }
  return R"({"about":"Choices for libtruetune-kokkos.so, from tune export","format":1,"choices":[)" + lines +
         "\n]}\n";
}

}  // namespace tune
