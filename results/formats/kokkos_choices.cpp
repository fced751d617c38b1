// A choice is the details that the plugin gave for a part, with the winner's value.
#include "results/formats/kokkos_choices.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "results/records/json_codec.hpp"
#include "results/store/series.hpp"

namespace tune {
namespace {

constexpr const char* own_choice = "auto";
constexpr double size_slack = 0.02;  // The library's.

bool has_any_choice(const Configuration& config) {
  return std::ranges::any_of(config.parameters,
                             [](const auto& parameter) { return parameter.second != Value(own_choice); });
}

// Empty if its winner is to be shipped.
std::string why_not_shipped(const Run& run) {
  if (run.best() == nullptr) return "it has no winner";
  const Summary& summary = *run.summary;
  if (!has_any_choice(run.best()->config)) return "Kokkos's own have won";
  if (summary.default_config && std::ranges::count(summary.ties, *summary.default_config) > 0)
    return "its winner ties with Kokkos's own choices";
  return "";
}

// What a run says of one kernel or variable.
struct KernelAnswer {
  const Entry* entry = nullptr;
  std::string name;
  Json subject;  // Without the sizes.
  std::vector<double> view_bytes;
  std::string value;
  Json choice;
};

void add_answers(const Entry& entry, bool is_shipped, std::vector<KernelAnswer>& answers) {
  if (!entry.run.summary) return;
  for (const PartResult& part : entry.run.summary->parts) {
    if (part.parameter.empty()) continue;
    KernelAnswer answer{.entry = &entry, .name = part.name, .value = own_choice};
    answer.choice = parse_json(part.details);
    const auto is_number = [](const Json& one) { return one.is_number(); };
    if (!answer.choice.contains("view_bytes") || !answer.choice["view_bytes"].is_array() ||
        !std::ranges::all_of(answer.choice["view_bytes"], is_number))
      throw InputError("{} does not describe its kernel {}", entry.path.string(), part.name);
    answer.view_bytes = answer.choice["view_bytes"].get<std::vector<double>>();
    answer.subject = answer.choice;
    answer.subject.erase("view_bytes");
    if (is_shipped && entry.run.best()->config.parameters.contains(part.parameter))
      answer.value = to_string(entry.run.best()->config.parameters.at(part.parameter));
    answer.choice["value"] = answer.value;
    answers.push_back(std::move(answer));
  }
}

// Whether the library would apply one's choice where the other has found another.
bool contradicts(const KernelAnswer& one, const KernelAnswer& other) {
  const auto is_near_others = [&](double bytes) {
    return std::ranges::any_of(other.view_bytes, [&](double others) {
      return std::abs(bytes - others) <= 2 * size_slack * std::max(bytes, others);
    });
  };
  return one.value != other.value && one.subject == other.subject &&
         std::ranges::any_of(one.view_bytes, is_near_others);
}

// Empty if it was shown to beat Kokkos's own choices.
std::string doubt_about(const Run& run) {
  const std::optional<Configuration>& rival = run.summary->default_config;
  if (!rival) return "";
  if (has_any_choice(*rival)) return "was not compared with Kokkos's own choices";
  if (std::ranges::count(run.summary->unresolved, *rival) > 0)
    return "was not shown to be faster than Kokkos's own choices";
  return "";
}

}  // namespace

std::string kokkos_choices(const Entries& entries, const std::function<void(const std::string&)>& remark) {
  std::vector<KernelAnswer> answers;
  for (const Entry* entry : newest_runs(entries)) {
    const Run& run = entry->run;
    const auto has_share = [](const PartResult& part) { return part.share.has_value(); };
    if (run.best() != nullptr && std::ranges::none_of(run.summary->parts, has_share))
      throw InputError("{} is no run of a Kokkos program: its plugin is {}", entry->path.string(),
                       run.header.plugin);
    const std::string reason = why_not_shipped(run);
    if (!reason.empty()) {
      remark(fmt::format("{} adds no choice: {}", entry->path.string(), reason));
    } else if (const std::string doubt = doubt_about(run); !doubt.empty()) {
      remark(fmt::format("the winner of {} {}", entry->path.string(), doubt));
    }
    add_answers(*entry, reason.empty(), answers);
  }
  std::string lines;
  for (const KernelAnswer& answer : answers) {
    if (answer.value == own_choice) continue;
    const auto other =
        std::ranges::find_if(answers, [&](const KernelAnswer& rival) { return contradicts(answer, rival); });
    if (other == answers.end()) {
      lines += (lines.empty() ? "\n" : ",\n") + dump_line(answer.choice);
    } else {
      remark(fmt::format(
          "{} of {} is left out for {}: {} has {} with as many bytes in Views, so the library "
          "could not tell them apart. Export each to its own file",
          answer.value, answer.entry->path.string(), answer.name, other->entry->path.string(), other->value));
    }
  }
  return R"({"about":"Choices for libtruetune-kokkos.so, from tune export","format":1,"choices":[)" + lines +
         "\n]}\n";
}

}  // namespace tune
