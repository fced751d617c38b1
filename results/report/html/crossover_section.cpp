// Sweeps on the page: each variant's best time against the setting that varies.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "results/report/html/page.hpp"
#include "results/report/html/plot.hpp"
#include "results/store/labels.hpp"

namespace tune {
namespace {

constexpr std::size_t max_sweeps = 24;
constexpr std::size_t max_sizes = 40;  // Of a longer sweep, so many are picked evenly.

using Sizes = std::map<double, const Entry*>;
using Curves = std::map<std::string, std::map<double, double>>;  // Times by name and size.

// Runs of one machine that differ in a single numeric setting, by that setting and all else.
std::map<std::pair<std::string, std::string>, Sizes> find_sweeps(const Entries& entries) {
  std::map<std::pair<std::string, std::string>, Sizes> sweeps;
  for (const Entry* entry : newest_searches(entries)) {
    const Header& header = entry->run.header;
    for (const auto& [name, value] : header.problem) {
      if (!as_number(value) || std::holds_alternative<bool>(value)) continue;
      const std::string others = problem_label(header, {name});
      const std::string method = method_label(header);
      const std::string title =
          fmt::format("{}{}{} on {}", header.plugin, others == "default" ? "" : " " + others,
                      method.empty() ? "" : " (" + method + ")", header.machine);
      sweeps[{title, name}][*as_number(value)] = entry;
    }
  }
  std::erase_if(sweeps, [](const auto& sweep) { return sweep.second.size() < 2; });
  return sweeps;
}

void add_run(const Run& run, double size, Curves& curves) {
  for (const Trial& trial : run.trials.all()) {
    if (trial.status != Status::ok) continue;
    const std::string name =
        trial.config.variant.empty() ? "best" : trial.config.backend + "/" + trial.config.variant;
    double& best = curves[name].try_emplace(size, trial.time_ms.value_or(0)).first->second;
    best = std::min(best, trial.time_ms.value_or(0));
  }
  if (run.summary && run.summary->cuda_other_way_ms)
    curves[run.header.method.with_transfers ? "cuda, data resident" : "cuda with transfers"][size] =
        *run.summary->cuda_other_way_ms;
}

std::string crossings(const Curves& curves, const std::string& axis) {
  std::map<double, std::pair<double, std::string>> leaders;
  for (const auto& [name, curve] : curves) {
    if (name.find('/') == std::string::npos) continue;
    for (const auto& [size, time_ms] : curve) {
      auto& leader = leaders.try_emplace(size, time_ms, name).first->second;
      leader = std::min(leader, {time_ms, name});
    }
  }
  std::string text;
  for (auto at = leaders.begin(); at != leaders.end() && std::next(at) != leaders.end(); ++at) {
    const auto& [size, leader] = *std::next(at);
    if (leader.second != at->second.second)
      text += fmt::format("{} overtakes {} between {}={} and {}. ", leader.second, at->second.second, axis,
                          at->first, size);
  }
  return text.empty() && curves.size() > 1 && !leaders.empty()
             ? leaders.begin()->second.second + " is fastest throughout."
             : text;
}

std::string sweep_figure(const std::string& title, const std::string& axis, const Sizes& sizes,
                         const ReadWhole& read) {
  Curves curves;
  std::size_t index = 0;
  for (const auto& [size, entry] : sizes) {
    if (index++ % ((sizes.size() - 1) / max_sizes + 1) == 0) add_run(read(*entry), size, curves);
  }
  static constexpr std::array styles{"a", "b", "c", "good", "bad", "dim"};
  std::vector<Layer> layers;
  for (const auto& [name, curve] : curves) {
    Layer layer{Mark::joined_dots, styles.at(layers.size() % styles.size()), name, {}};
    for (const auto& [size, time_ms] : curve)
      layer.spots.push_back(
          {size, time_ms, fmt::format("{} at {}={}: {}", name, axis, size, format_ms(time_ms))});
    layers.push_back(std::move(layer));
  }
  const Axis across{axis,
                    [](double size) {
                      return replace_all(replace_all(fmt::format("{:.5g}", size), "e+0", "e"), "e+", "e");
                    },
                    true};
  return "<div>" + plot(title, across, time_axis(), layers) + "<p class=\"note\">" +
         xml_text(crossings(curves, axis)) + "</p></div>\n";
}

}  // namespace

std::string crossover_section(const PageRuns& runs) {
  const auto sweeps = find_sweeps(runs.entries);
  std::string html;
  std::size_t count = 0;
  for (const auto& [key, sizes] : sweeps) {
    if (++count <= max_sweeps) html += sweep_figure(key.first, key.second, sizes, runs.read);
  }
  if (html.empty()) return "";
  return "<div class=\"figures\">\n" + html + "</div>\n" +
         (count > max_sweeps
              ? fmt::format(
                    "<p class=\"note\">These are {} of {} sweeps. Narrow the report with --where.</p>\n",
                    max_sweeps, count)
              : "");
}

}  // namespace tune
