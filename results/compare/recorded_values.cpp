// Matches values that were recorded in different ways.
#include "results/compare/recorded_values.hpp"

#include <algorithm>

#include "base/system.hpp"
#include "base/text.hpp"

namespace tune {
namespace {

Value with_home_folder(const Value& value) {
  return guess_value(replace_all(to_string(value), "~/", environment_variable("HOME") + "/"));
}

}  // namespace

bool recorded_alike(const Value& one, const Value& other) {
  const Value ours = with_home_folder(one);
  const Value theirs = with_home_folder(other);
  // "3.10" is not "3.1".
  if (std::holds_alternative<std::string>(one) && std::holds_alternative<std::string>(other))
    return ours == theirs;
  return same_meaning(ours, theirs);
}

bool recorded_alike(const Configuration& one, const Configuration& other) {
  const auto alike = [](const auto& left, const auto& right) {
    return left.first == right.first && recorded_alike(left.second, right.second);
  };
  return one.backend == other.backend && one.variant == other.variant &&
         std::ranges::equal(one.parameters, other.parameters, alike);
}

const Trial* find_recorded(const Trials& trials, const Configuration& config) {
  if (const Trial* equal = trials.find(config)) return equal;
  const auto found = std::ranges::find_if(
      trials.all(), [&](const Trial& trial) { return recorded_alike(trial.config, config); });
  return found != trials.all().end() ? &*found : nullptr;
}

const Value* find_recorded(const Parameter& parameter, const Value& value) {
  auto found = std::ranges::find(parameter.values, value);
  if (found == parameter.values.end())
    found =
        std::ranges::find_if(parameter.values, [&](const Value& one) { return recorded_alike(one, value); });
  return found != parameter.values.end() ? &*found : nullptr;
}

}  // namespace tune
