// Names parameters after labels, and lists their values.
#include "plugins/kokkos/tunables.hpp"

#include <boost/core/demangle.hpp>

#include <algorithm>
#include <cctype>
#include <regex>

#include "base/text.hpp"
#include "plugins/kokkos/tool/policy_values.hpp"

namespace kokkos_plugin {
namespace {

namespace kind = kokkos_tool::kind;
using command::Words;

constexpr std::size_t max_parameters = 128;
constexpr std::size_t max_other_parts = 128;  // The longest.
constexpr std::size_t max_stem_bytes = 48;
constexpr std::size_t max_searched_type_bytes = 4096;
constexpr std::size_t max_variable_values = 4096;
// Kokkos's own work for a tuned launch, part of which falls outside the kernel's time, outweighs any gain
// below this.
constexpr double least_launch_s = 10e-6;
// Launches count as equal if their mean is at most this many times the shortest.
constexpr double equal_launches_ratio = 1.5;
// A variable whose context is this brief has its effect elsewhere, if it has any.
constexpr double least_context_share = 0.02;

std::string without_arguments(const std::string& name) {
  std::string kept;
  int depth = 0;
  for (const char letter : name) {
    if (letter == '(') ++depth;
    if (depth == 0) kept += letter;
    if (letter == ')' && depth > 0) --depth;
  }
  return kept;
}

// nvcc wraps a lambda in a template, whose tag ends with the enclosing function and the lambda's number.
std::string without_lambda_wrapper(const std::string& type) {
  static const std::regex tag(R"(__nv_dl_tag<.*?, &?([\w:]+), (\d+)u?>)");
  std::smatch found;
  if (type.size() > max_searched_type_bytes || !std::regex_search(type, found, tag)) return type;
  return fmt::format("{}::{{lambda#{}}}", found.str(1), found.str(2));
}

// Kokkos labels a kernel that has no name by the types of its functor and its tag, which may be mangled.
std::string readable_label(const std::string& label) {
  Words types = tune::split(label, '/');
  for (std::string& type : types) {
    // A word such as "f" is a type too.
    const bool may_be_mangled = type.find_first_of("NZ0123456789") == 0;
    const std::string plain = may_be_mangled ? boost::core::demangle(type.c_str()) : type;
    if (plain != type || plain.starts_with("__nv_") || plain.find("<lambda(") != std::string::npos)
      type =
          without_lambda_wrapper(without_arguments(tune::replace_all(plain, "(anonymous namespace)::", "")));
  }
  return tune::join(types, "/");
}

// A label made from __FILE__ names a user's folders.
std::string parameter_stem(std::string label) {
  if (const std::size_t path = (" " + label).find(" /"); path != std::string::npos)
    label.erase(path, label.rfind('/') + 1 - path);
  std::string stem;
  for (const char letter : label) {
    const bool is_plain = std::isalnum(static_cast<unsigned char>(letter)) != 0;
    if (is_plain || (!stem.empty() && stem.back() != '_')) stem += is_plain ? letter : '_';
  }
  if (stem.ends_with('_')) stem.pop_back();
  return stem.empty() || std::isdigit(static_cast<unsigned char>(stem.front())) != 0 ? "_" + stem : stem;
}

std::string plain_parameter(const Timing& timing) {
  const std::string stem = parameter_stem(readable_label(timing.label)).substr(0, max_stem_bytes);
  return stem + "_" + (timing.kind == kind::variable ? "value" : timing.kind);
}

// Every combination, of lists that are thinned until there are few enough.
Words variable_values(std::vector<Words> lists) {
  double count = 1;
  for (Words& list : lists) {
    std::erase_if(list, [&](const std::string& text) {
      return text == own_choice ||
             (lists.size() > 1 && text.find(kokkos_tool::variable_separator) != std::string::npos);
    });
    count *= static_cast<double>(list.size());
  }
  while (count > max_variable_values) {
    Words& longest = *std::ranges::max_element(lists, {}, &Words::size);
    Words thinned;
    for (std::size_t i = 0; i < longest.size(); i += 2) thinned.push_back(longest[i]);
    count = count / static_cast<double>(longest.size()) * static_cast<double>(thinned.size());
    longest = std::move(thinned);
  }
  if (lists.empty() || count == 0) return {};
  Words values = lists.front();
  for (const Words& list : std::span(lists).subspan(1)) {
    for (const std::string& start : std::exchange(values, {})) {
      for (const std::string& text : list)
        values.push_back(fmt::format("{}{}{}", start, kokkos_tool::variable_separator, text));
    }
  }
  return values;
}

// CUDA refuses a block that is deeper than 64, and Kokkos then skips the kernel without a word.
bool is_too_deep(const Timing& timing, const std::string& tile) {
  constexpr int max_block_depth = 64;
  if (timing.space != "Cuda" || timing.kind != kind::tile || timing.rank < 3 || timing.is_reduction)
    return false;
  return std::stoi(tile.substr(tile.rfind(kokkos_tool::extent_separator) + 1)) > max_block_depth;
}

Tunable tunable_of(const Timing& timing, const Survey& survey) {
  Tunable tunable{.timing = timing, .name = readable_label(timing.label)};
  if (timing.kind == kind::variable) {
    tunable.name = "variable " + timing.label;
    tunable.values = variable_values(timing.candidates);
    if (timing.candidates.size() > 1) tunable.separator = kokkos_tool::variable_separator;
    tunable.is_searched = true;
    tunable.is_judged_by_whole_program =
        timing.encloses_choices || timing.seconds < least_context_share * survey.report.seconds;
    return tunable;
  }
  for (const kokkos_tool::PolicyValue& value : policy_values(timing)) {
    if (!is_too_deep(timing, value.text)) tunable.values.push_back(value.text);
  }
  tunable.separator = kokkos_tool::extent_separator;
  const bool is_repeated = survey.repeats_iterations && counts_tiles(timing);
  tunable.is_searched =
      !is_repeated && timing.seconds >= least_launch_s * static_cast<double>(timing.launches);
  tunable.has_equal_launches =
      timing.seconds <= equal_launches_ratio * timing.least_seconds * static_cast<double>(timing.launches);
  return tunable;
}

// Those whose names read alike, as the lambdas of two overloads do, get a hash of their labels.
void tell_apart(std::vector<Tunable>& tunables, std::string Tunable::* name, char separator) {
  std::map<std::string, int> uses;
  for (const Tunable& tunable : tunables) ++uses[tunable.*name];
  for (Tunable& tunable : tunables) {
    if (uses.at(tunable.*name) > 1)
      tunable.*name += separator + tune::hash_bytes(tunable.timing.label).substr(0, 6);
  }
}

template <class Test>
std::string labels_where(const std::vector<Tunable>& tunables, const Test& test) {
  Words labels;
  for (const Tunable& tunable : tunables) {
    if (test(tunable)) labels.push_back(tunable.name);
  }
  return tune::shorten(tune::join(labels, ", "), 200);
}

}  // namespace

std::vector<Tunable> tunables_of(const Survey& survey) {
  std::vector<Tunable> tunables;
  std::vector<Tunable> others;
  for (const Timing& timing : survey.report.timings) {
    Tunable tunable = tunable_of(timing, survey);
    if (tunables.size() == max_parameters) tunable.values.clear();
    (tunable.values.empty() ? others : tunables).push_back(std::move(tunable));
  }
  for (Tunable& tunable : tunables) tunable.parameter = plain_parameter(tunable.timing);
  tell_apart(tunables, &Tunable::parameter, '_');
  std::ranges::sort(others, std::greater(), [](const Tunable& other) { return other.timing.seconds; });
  others.resize(std::min(others.size(), max_other_parts));
  std::ranges::move(others, std::back_inserter(tunables));
  tell_apart(tunables, &Tunable::name, ' ');
  return tunables;
}

Words notes_on(const std::vector<Tunable>& tunables, const Survey& survey, const command::Recipe& recipe) {
  Words notes = survey.notes;
  const auto add = [&](const auto& test, std::string_view text) {
    if (const std::string labels = labels_where(tunables, test); !labels.empty())
      notes.push_back(fmt::format("{}: {}", text, labels));
  };
  const auto is_searched = [](const Tunable& one) { return one.is_searched && !one.parameter.empty(); };
  if (notes.empty() && std::ranges::none_of(tunables, is_searched))
    notes.emplace_back(
        "the program leaves no choice worth a search. Kokkos offers one for an MDRangePolicy without tiles, "
        "and for a "
        "TeamPolicy with AUTO, and a launch must last 10 us to gain from it");
  if (tunables.size() < survey.report.timings.size() ||
      std::ranges::count_if(tunables, is_searched) == max_parameters)
    notes.push_back(fmt::format("of the program's {} labels, at most {} are searched and {} more are shown",
                                survey.report.timings.size(), max_parameters, max_other_parts));
  add([](const Tunable& one) { return one.timing.kind == kind::several; },
      "these labels name kernels of several ranks or policies, and are searched only if each gets its own");
  add(
      [&](const Tunable& one) {
        return is_searched(one) && one.timing.is_reduction && !recipe.tolerance && recipe.check.empty();
      },
      "the output must be equal digit for digit, so give a tolerance if these reductions may round "
      "otherwise");
  add(
      [&](const Tunable& one) {
        return is_searched(one) && one.timing.kind != kind::variable &&
               !kokkos_tool::is_host_space(one.timing.space);
      },
      "Kokkos does not tell a tool its limits on a GPU, so the true tile or team may be smaller than its "
      "name for");
  add([&](const Tunable& one) { return is_searched(one) && one.timing.view_bytes.contains(0); },
      "the program held no View, so an exported choice would be applied at any size for");
  return notes;
}

}  // namespace kokkos_plugin
