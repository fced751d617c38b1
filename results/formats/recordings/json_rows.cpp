// The entries of Kernel Tuner caches and T4 results.
#include "results/formats/recordings/json_rows.hpp"

#include "base/units.hpp"

namespace tune {
namespace {

Json field(const Json& object, const char* key) {
  return object.is_object() ? object.value(key, Json()) : Json();
}

Value parameter_value(const Json& json) {
  Value value = dump_line(json);
  if (json.is_primitive() && !json.is_null()) decode(json, value);
  return value;
}

std::string text_in(const Json& json) {
  return json.is_null() ? "" : std::string(trim(to_string(parameter_value(json))));
}

// A failure is text such as "RuntimeFailedConfig" or, from older versions, the number 1e20.
std::optional<double> time_in(const Json& json, double to_ms) {
  const double time = parse_number(text_in(json)).value_or(0);
  const double time_ms = time * to_ms;
  if (time_ms <= 0 || time >= 1e19) return std::nullopt;
  return time_ms;
}

// Null for a unit that is no time. The schema's own example spells "miliseconds".
std::optional<double> milliseconds_in(const Json& unit) {
  const std::string name = lower_case(text_in(unit));
  if (name == "ms" || name.starts_with("mil")) return 1;
  if (name == "us" || name.starts_with("micro")) return 1e-3;
  if (name == "ns" || name.starts_with("nano")) return 1e-6;
  if (name == "s" || name.starts_with("second")) return 1e3;
  return std::nullopt;
}

// `word` is Kernel Tuner's text in place of a time, or T4's invalidity.
Trial failed_row(Values parameters, const std::string& word) {
  Trial row = recorded_trial(std::move(parameters), std::nullopt);
  const std::string lower = lower_case(word);
  if (lower.starts_with("runtime")) row.status = Status::crashed;
  if (lower.starts_with("correct")) row.status = Status::wrong;
  if (lower == "timeout") row.status = Status::timeout;
  if (!word.empty()) row.reason += ": " + shorten(word, 200);
  return row;
}

void add_samples(Trial& row, const Json& times, double to_ms) {
  std::vector<double> samples;
  for (const Json& time : times) {
    if (const auto ms = time_in(time, to_ms)) samples.push_back(*ms);
  }
  if (!samples.empty()) row.samples_ms.push_back(std::move(samples));
}

// Kernel Tuner's observers report joules and watts under their own prefixes.
void add_figure(Trial& row, const std::string& name, const Json& json) {
  if (!json.is_number()) return;
  const double value = json.get<double>();
  if (name == "energy" || name == "nvml_energy" || name == "ps_energy") {
    row.energy_j = value;
  } else if (name == "power" || name == "nvml_power" || name == "ps_power") {
    row.power_w = value;
  } else if (name == "memory" && json.is_number_unsigned()) {
    row.peak_bytes = json.get<std::uint64_t>();
  } else if (name != "time" && !name.ends_with("_time") && !row.config.parameters.contains(name)) {
    row.metrics[name] = value;
  }
}

Trial failed_t4_row(Values parameters, const Json& entry) {
  std::string invalidity = text_in(field(entry, "invalidity"));
  if (invalidity.empty() || invalidity == "correct") invalidity = "correctness";
  Trial row = failed_row(std::move(parameters), invalidity);
  // Truetune's own exports say more.
  if (text_in(field(entry, "status")) == name_of(Status::out_of_memory)) row.status = Status::out_of_memory;
  if (const std::string reason = text_in(field(entry, "reason")); !reason.empty()) row.reason = reason;
  return row;
}

}  // namespace

Trial cache_row(const Json& entry, const std::vector<std::string>& names) {
  Values parameters;
  for (const std::string& name : names) {
    if (!entry.is_object() || !entry.contains(name))
      throw InputError("it lacks the parameter {}", shorten(name, 40));
    parameters[name] = parameter_value(entry[name]);
  }
  const auto time_ms = time_in(field(entry, "time"), 1);
  if (!time_ms) {
    const char* cause_key = entry.contains("__error__") ? "__error__" : "time";
    return failed_row(std::move(parameters), text_in(field(entry, cause_key)));
  }
  Trial row = recorded_trial(std::move(parameters), time_ms);
  add_samples(row, field(entry, "times"), 1);
  for (const auto& item : entry.items()) add_figure(row, item.key(), item.value());
  return row;
}

Trial t4_row(const Json& entry, double default_to_ms) {
  const Json configuration = field(entry, "configuration");
  if (!configuration.is_object()) throw InputError("it has no configuration");
  Values parameters;
  for (const auto& item : configuration.items()) parameters[item.key()] = parameter_value(item.value());
  const Json invalidity = field(entry, "invalidity");
  if ((!invalidity.is_null() && invalidity != "correct") || field(entry, "correctness") == 0)
    return failed_t4_row(std::move(parameters), entry);
  const Json measurements = field(entry, "measurements");
  const auto time = std::ranges::find_if(measurements, [](const Json& measurement) {
    const std::string name = lower_case(text_in(field(measurement, "name")));
    return name == "time" || name == "totalduration";
  });
  if (time == measurements.end())
    throw InputError("it is correct, but has no measurement named time or TotalDuration");
  const double to_ms = milliseconds_in(field(*time, "unit")).value_or(default_to_ms);
  const auto time_ms = time_in(field(*time, "value"), to_ms);
  if (!time_ms) return failed_row(std::move(parameters), text_in(field(*time, "value")));
  Trial row = recorded_trial(std::move(parameters), time_ms);
  add_samples(row, field(field(entry, "times"), "runtimes"), to_ms);
  for (const Json& measurement : measurements) {
    if (&measurement != &*time)
      add_figure(row, text_in(field(measurement, "name")), field(measurement, "value"));
  }
  return row;
}

double t4_time_unit_ms(const Json& metadata) {
  return milliseconds_in(field(metadata, "timeunit")).value_or(1);
}

Provenance provenance_in(const Json& facts) {
  Provenance provenance{.kernel = text_in(field(facts, "kernel_name")),
                        .device = text_in(field(facts, "device_name"))};
  if (const Json problem = field(facts, "problem"); problem.is_object()) {
    for (const auto& item : problem.items()) provenance.problem[item.key()] = parameter_value(item.value());
  }
  const Json size = field(facts, "problem_size");
  std::vector<std::string> extents;
  for (const Json& extent : size) extents.push_back(text_in(extent));
  if (extents.size() == 1) provenance.problem["size"] = parameter_value(*size.begin());
  if (extents.size() > 1) provenance.problem["size"] = join(extents, "x");
  return provenance;
}

std::string time_of_entry(const Json& entry) {
  const std::string text = text_in(field(entry, "timestamp"));
  const bool utc = text.ends_with("+00:00") || text.ends_with("UTC") || text.ends_with('Z');
  const bool is_iso_8601 = text.size() > 19 && text[4] == '-' && text[13] == ':';
  if (!utc || !is_iso_8601) return "";
  return text.substr(0, 10) + 'T' + text.substr(11, 8) + 'Z';
}

}  // namespace tune
