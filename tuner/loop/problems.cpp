// Turns the settings that a user wrote into typed problems.
#include "tuner/loop/problems.hpp"

#include <algorithm>

#include "results/error.hpp"
#include "results/text.hpp"
#include "results/units.hpp"

namespace tune {
namespace {

constexpr std::size_t max_problems = 1000;

std::string absolute_path(const Assignment& given, const std::string& text) {
  if (text.empty()) return text;
  const char* home = std::getenv("HOME");
  const std::filesystem::path written =
      text.starts_with("~/") && home != nullptr ? home + text.substr(1) : text;
  std::error_code error;
  const std::filesystem::path path = std::filesystem::canonical(given.base / written, error);
  if (error) throw InputError("{}: {}: {}", given.origin, (given.base / written).string(), error.message());
  return path;
}

Value typed(const Setting& setting, const Assignment& given, const std::string& text) {
  if (setting.is_path) return absolute_path(given, text);
  const auto value = parse_like(setting.fallback, text);
  if (!value) {
    throw InputError("{}: {} must be {}, not '{}'", given.origin, setting.name, type_name(setting.fallback),
                     shorten(text, 80));
  }
  const auto number = as_number(*value);
  if (setting.range && number && (*number < (*setting.range)[0] || *number > (*setting.range)[1])) {
    throw InputError("{}: {} must be from {} to {}, not {}", given.origin, setting.name, (*setting.range)[0],
                     (*setting.range)[1], text);
  }
  return *value;
}

const Setting& setting_for(const PluginInfo& plugin, const Assignment& given) {
  const auto found = std::ranges::find(plugin.settings, given.name, &Setting::name);
  if (found != plugin.settings.end()) return *found;
  if (given.name == "input") throw InputError("{}: the plugin {} takes no input", given.origin, plugin.name);
  throw InputError("{}: {}", given.origin, unknown_name("setting", given.name, names_in(plugin.settings)));
}

}  // namespace

std::vector<Assignment> standing(const std::vector<Assignment>& assignments) {
  std::vector<Assignment> result;
  for (const Assignment& assignment : assignments) {
    const auto earlier = std::ranges::find(result, assignment.name, &Assignment::name);
    (earlier != result.end() ? *earlier : result.emplace_back()) = assignment;
  }
  return result;
}

bool is_sweep(const Options& options) {
  return std::ranges::any_of(standing(options.settings),
                             [](const Assignment& given) { return given.values.size() > 1; });
}

Problems resolve_problems(const PluginInfo& plugin, const std::vector<Assignment>& given) {
  Problems problems{{Values{}}, {}};
  for (const Setting& setting : plugin.settings) problems.all.front()[setting.name] = setting.fallback;
  for (const Assignment& assignment : standing(given)) {
    if (assignment.if_known && std::ranges::count(plugin.settings, assignment.name, &Setting::name) == 0)
      continue;
    const Setting& setting = setting_for(plugin, assignment);
    std::vector<Value> values;
    for (const std::string& text : assignment.values) {
      const Value value = typed(setting, assignment, text);
      if (std::ranges::find(values, value) == values.end()) values.push_back(value);
      if (problems.all.size() * values.size() > max_problems) {
        throw InputError("{}: a sweep may have at most {} problems", assignment.origin, max_problems);
      }
    }
    if (values.size() > 1) problems.swept.push_back(setting.name);
    std::vector<Values> product;
    for (const Values& problem : problems.all) {
      for (const Value& value : values) product.emplace_back(problem)[setting.name] = value;
    }
    problems.all = std::move(product);
  }
  return problems;
}

Values changed_settings(const PluginInfo& plugin, const Values& settings) {
  Values changed;
  for (const Setting& setting : plugin.settings) {
    if (settings.at(setting.name) != setting.fallback) changed[setting.name] = settings.at(setting.name);
  }
  return changed;
}

}  // namespace tune
