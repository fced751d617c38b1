// Finds a trial's measurements by name.
#include "results/records/measurement.hpp"

#include <algorithm>

namespace tune {
namespace {

// These have keys of their own in a run file.
struct BuiltIn {
  std::string_view name;
  std::string_view unit;
  std::optional<double> (*value)(const Trial&);
};

constexpr std::array<BuiltIn, 4> built_in{{
    {"time", "ms", [](const Trial& trial) { return trial.time_ms; }},
    {"energy", "J", [](const Trial& trial) { return trial.energy_j; }},
    {"power", "W", [](const Trial& trial) { return trial.power_w; }},
    {"memory", "B", [](const Trial& trial) { return std::optional<double>(trial.peak_bytes); }},
}};

std::optional<double> value_of(const Trial& trial, const std::string& name) {
  const auto* known = std::ranges::find(built_in, name, &BuiltIn::name);
  if (known != built_in.end()) return known->value(trial);
  if (trial.metrics.contains(name)) return trial.metrics.at(name);
  return std::nullopt;
}

}  // namespace

Measure measure_named(std::string_view name, Direction direction) {
  Measure measure{.name = std::string(name), .direction = direction};
  const auto* known = std::ranges::find(built_in, name, &BuiltIn::name);
  if (known != built_in.end()) measure.unit = known->unit;
  return measure;
}

Measure measure_of(const Goal& goal) {
  return measure_named(name_of(goal.objective));
}

std::optional<Measurement> measurement_of(const Trial& trial, std::string_view name) {
  const std::string key(name);
  const std::optional<double> value = value_of(trial, key);
  if (!value) return std::nullopt;
  Measurement measurement{.value = *value};
  if (key == "time") measurement.samples = trial.samples_ms;
  if (trial.samples.contains(key)) measurement.samples = trial.samples.at(key);
  return measurement;
}

}  // namespace tune
