// Finds a trial's measurements by name.
#include "results/records/measurement.hpp"

#include <algorithm>

namespace tune {
namespace {

// These have keys of their own in a run file.
struct BuiltIn {
  std::string_view name;
  std::string_view unit;
  std::optional<double> Trial::* field;  // Null for the peak, which is a whole number.
};

constexpr std::array<BuiltIn, 4> built_in{{
    {"time", "ms", &Trial::time_ms},
    {"energy", "J", &Trial::energy_j},
    {"power", "W", &Trial::power_w},
    {"memory", "B", nullptr},
}};

}  // namespace

std::optional<double> measured_value(const Trial& trial, const std::string& name) {
  const auto* known = std::ranges::find(built_in, name, &BuiltIn::name);
  if (known != built_in.end() && known->field == nullptr) return trial.peak_bytes;
  if (known != built_in.end()) return trial.*known->field;
  if (trial.metrics.contains(name)) return trial.metrics.at(name);
  return std::nullopt;
}

Measure measure_named(std::string_view name, Direction direction) {
  Measure measure{.name = std::string(name), .direction = direction};
  const auto* known = std::ranges::find(built_in, name, &BuiltIn::name);
  if (known != built_in.end()) {
    measure.unit = known->unit;
  } else {
    measure.scale = Scale::linear;
  }
  return measure;
}

Measure measure_of(const Goal& goal) {
  if (!goal.metric.empty()) return measure_named(goal.metric, goal.direction);
  return measure_named(name_of(goal.objective));
}

std::optional<Measurement> measurement_of(const Trial& trial, std::string_view name) {
  const std::string key(name);
  const std::optional<double> value = measured_value(trial, key);
  if (!value) return std::nullopt;
  Measurement measurement{.value = *value};
  if (key == "time") measurement.samples = trial.samples_ms;
  if (trial.samples.contains(key)) measurement.samples = trial.samples.at(key);
  return measurement;
}

void set_measurement(Trial& trial, std::string_view name, double value) {
  const auto* known = std::ranges::find(built_in, name, &BuiltIn::name);
  if (known == built_in.end()) {
    trial.metrics[std::string(name)] = value;
  } else if (known->field == nullptr) {
    trial.peak_bytes = static_cast<std::uint64_t>(value);
  } else {
    trial.*known->field = value;
  }
}

}  // namespace tune
