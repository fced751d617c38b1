// Turns the settings that a user wrote into typed problems.
#include "tuner/setup/problems.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/records/json_codec.hpp"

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

Setting setting_for(const PluginInfo& plugin, const Assignment& given) {
  if (const Setting* declared = plugin.setting(given.name)) return *declared;
  if (plugin.takes_any_setting) {
    Setting setting{given.name, "", guess_value(given.values.front())};
    // One fraction in a sweep makes them all fractions.
    for (const std::string& text : given.values) {
      if (as_number(setting.fallback) && std::holds_alternative<double>(guess_value(text)))
        setting.fallback = 0.0;
    }
    return setting;
  }
  if (given.name == "input") throw InputError("{}: the plugin {} takes no input", given.origin, plugin.name);
  throw InputError("{}: {}", given.origin, unknown_name("setting", given.name, names_in(plugin.settings)));
}

// On the command line, what is not JSON is text.
std::string as_json(const Assignment& given, const std::string& text) {
  if (text.empty() || !given.json.empty()) return given.json;
  try {
    return dump_line(parse_json(text));
  } catch (const InputError& error) {
    if (text.starts_with('[') || text.starts_with('{'))
      throw InputError("{}: {} is {}", given.origin, given.name, error.what());
    return dump_line(text);
  }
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
    if (assignment.if_known && plugin.setting(assignment.name) == nullptr) continue;
    const Setting setting = setting_for(plugin, assignment);
    std::vector<Value> values;
    for (const std::string& text : assignment.values) {
      const Value value = setting.is_json ? as_json(assignment, text) : typed(setting, assignment, text);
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

Values changed_settings(const PluginInfo& plugin, Values settings) {
  for (const Setting& setting : plugin.settings) {
    if (settings.at(setting.name) == setting.fallback) settings.erase(setting.name);
  }
  return settings;
}

void hand_over_space(const PluginInfo& plugin, Options& options) {
  if (!plugin.space_from_file() || options.config_file.empty()) return;
  Json space = Json::object();
  std::erase_if(options.parameters, [&](const Assignment& given) {
    if (given.json.empty() || given.name == "backend" || given.name == "variant") return false;
    const Json values = parse_json(given.json);
    space[given.name] = values.is_array() ? values : Json::array({values});
    return true;
  });
  const std::filesystem::path file = absolute(options.config_file);
  // First, so that what the user says stands.
  const auto put = [&](const char* name, const std::string& text, const std::string& json) {
    options.settings.insert(options.settings.begin(), {name, {text}, file, {}, json, true});
  };
  put("parameters", dump_line(space), dump_line(space));
  put("folder", file.parent_path(), dump_line(file.parent_path().string()));
  put("name", file.stem(), dump_line(file.stem().string()));
}

}  // namespace tune
