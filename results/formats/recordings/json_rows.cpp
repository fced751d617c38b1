// The entries of Kernel Tuner caches and T4 results.
#include "results/formats/recordings/json_rows.hpp"

#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "base/time_units.hpp"
#include "base/units.hpp"
#include "results/formats/recordings/figures.hpp"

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

// Of a field that may be missing, for which a data frame writes NaN.
std::string optional_text_in(const Json& json) {
  return json == "NaN" ? "" : text_in(json);
}

// A failure is a word such as "RuntimeFailedConfig" or, from older versions, the number 1e20.
std::optional<double> time_in(const Json& json, double unit_ms) {
  const std::string whole = text_in(json);
  const TimeText text = split_time_text(whole);
  const std::optional<double> time = parse_number(text.number);
  // As "1.5x" or "<0.1" does, unlike the text of a failure.
  const bool starts_like_a_number =
      whole.find_first_of("0123456789") == whole.find_first_not_of("<>=~. ") && !whole.empty();
  if (!time && (json.is_structured() || starts_like_a_number))
    throw InputError("its time must be one number such as 1.5, not '{}'", shorten(whole, 40));
  const double time_ms = time.value_or(0) * text.unit_ms.value_or(unit_ms);
  if (time_ms <= 0 || time >= 1e19) return std::nullopt;
  return time_ms;
}

// Null if none is named.
std::optional<double> named_unit_ms(const Json& unit) {
  const std::string name = optional_text_in(unit);
  if (name.empty()) return std::nullopt;
  const std::optional<double> unit_ms = milliseconds_per(name);
  if (!unit_ms)
    throw InputError("the unit '{}' of its time is none of s, ms, us and ns, nor one of their names",
                     shorten(name, 40));
  return unit_ms;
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

std::vector<double> samples_in(const Json& times, double unit_ms) {
  std::vector<double> samples;
  for (const Json& time : times) {
    if (const auto ms = time_in(time, unit_ms)) samples.push_back(*ms);
  }
  return samples;
}

// The unit of T4's "runtimes" is that of the metadata or that of the time. Where those differ, the time shows
// which.
std::vector<double> t4_samples(const Json& times, double time_ms, double unit_ms, double metadata_unit_ms) {
  std::vector<double> own = samples_in(times, unit_ms);
  std::vector<double> general = samples_in(times, metadata_unit_ms);
  if (own.empty() || general.empty()) return own;
  const bool is_general =
      std::abs(std::log(general.back() / time_ms)) < std::abs(std::log(own.back() / time_ms));
  return is_general ? general : own;
}

// Only a number is a figure.
void collect_figure(const std::string& name, const Json& value, const std::string& unit,
                    std::vector<RecordedFigure>& figures) {
  if (!value.is_number()) return;
  figures.push_back(
      {.name = name, .value = value.get<double>(), .unit = unit, .is_count = value.is_number_unsigned()});
}

[[noreturn]] void refuse_untimed(const Recording& recording) {
  if (recording.objectives.empty() || recording.objectives.front() == "time")
    throw InputError("it has no failure, and no measurement named time or TotalDuration");
  throw InputError("it was tuned for the objective '{}' and has no time, which every trial needs",
                   shorten(recording.objectives.front(), 40));
}

// Kernel Tuner puts its error under "__error__" or, in older versions, in place of the objective's value.
std::optional<std::string> failure_in_cache(const Json& entry, const Recording& recording) {
  if (entry.contains("__error__")) return text_in(entry["__error__"]);
  for (const auto& item : entry.items()) {
    const bool is_objective = std::ranges::count(recording.objectives, measurement_name(item.key())) > 0;
    if (is_objective && item.value().is_string() && text_in(item.value()).ends_with("Config"))
      return text_in(item.value());
    if (is_objective && item.value() == 1e20) return text_in(item.value());
  }
  return std::nullopt;
}

Trial cache_row(const Json& entry, const std::vector<std::string>& names, Recording& recording) {
  if (!entry.is_object()) throw InputError("it is not an object");
  Values parameters;
  for (const std::string& name : names) {
    if (!entry.contains(name)) throw InputError("it lacks the parameter {}", shorten(name, 40));
    parameters[name] = parameter_value(entry[name]);
  }
  if (const auto failure = failure_in_cache(entry, recording))
    return failed_row(std::move(parameters), *failure);
  if (!entry.contains("time")) refuse_untimed(recording);
  const auto time_ms = time_in(entry["time"], 1);
  if (!time_ms) return failed_row(std::move(parameters), text_in(entry["time"]));
  Trial row = recorded_trial(std::move(parameters), time_ms);
  std::vector<double> samples = samples_in(field(entry, "times"), 1);
  if (!samples.empty()) row.samples_ms.push_back(std::move(samples));
  std::vector<RecordedFigure> figures;
  for (const auto& item : entry.items()) collect_figure(item.key(), item.value(), "", figures);
  add_figures(figures, row, recording);
  return row;
}

Trial failed_t4_row(Values parameters, const Json& entry) {
  std::string invalidity = optional_text_in(field(entry, "invalidity"));
  if (invalidity.empty() || invalidity == "correct") invalidity = "correctness";
  Trial row = failed_row(std::move(parameters), invalidity);
  // Truetune's own exports say more.
  if (text_in(field(entry, "status")) == name_of(Status::out_of_memory)) row.status = Status::out_of_memory;
  if (const std::string reason = optional_text_in(field(entry, "reason")); !reason.empty())
    row.reason = reason;
  return row;
}

bool is_failed_t4_entry(const Json& entry) {
  const std::string correctness = text_in(field(entry, "correctness"));
  if (correctness == "false" || parse_number(correctness) == 0) return true;
  const std::string invalidity = lower_case(optional_text_in(field(entry, "invalidity")));
  if (invalidity.empty() || invalidity == "correct") return false;
  static constexpr std::array failures{"timeout", "compile", "runtime", "correctness", "constraints"};
  if (std::ranges::count(failures, invalidity) > 0 || invalidity.ends_with("config")) return true;
  throw InputError("its invalidity '{}' is none of correct, {}", shorten(invalidity, 40),
                   fmt::join(failures, ", "));
}

Trial t4_row(const Json& entry, const Json& metadata, Recording& recording) {
  const Json configuration = field(entry, "configuration");
  if (!configuration.is_object()) throw InputError("it has no configuration");
  Values parameters;
  for (const auto& item : configuration.items()) parameters[item.key()] = parameter_value(item.value());
  codec::restore_spellings(field(entry, "configuration_spelling"), parameters);
  if (is_failed_t4_entry(entry)) return failed_t4_row(std::move(parameters), entry);
  const Json measurements = field(entry, "measurements");
  const auto time = std::ranges::find_if(measurements, [](const Json& measurement) {
    return measurement_name(text_in(field(measurement, "name"))) == "time";
  });
  if (time == measurements.end()) refuse_untimed(recording);
  const Json value = field(*time, "value");
  const std::optional<double> metadata_unit_ms = named_unit_ms(field(metadata, "timeunit"));
  std::optional<double> unit_ms = split_time_text(text_in(value)).unit_ms;
  if (!unit_ms) unit_ms = named_unit_ms(field(*time, "unit"));
  if (!unit_ms) unit_ms = metadata_unit_ms;
  const auto time_ms = time_in(value, unit_ms.value_or(1));
  if (!time_ms) return failed_row(std::move(parameters), text_in(value));
  if (!unit_ms)
    throw InputError(
        R"(its time has no unit; give it one, or add "metadata": {{"timeunit": "milliseconds"}} to the file)");
  Trial row = recorded_trial(std::move(parameters), time_ms);
  std::vector<double> samples = t4_samples(field(field(entry, "times"), "runtimes"), *time_ms, *unit_ms,
                                           metadata_unit_ms.value_or(*unit_ms));
  if (!samples.empty()) row.samples_ms.push_back(std::move(samples));
  std::vector<RecordedFigure> figures;
  for (const Json& measurement : measurements)
    collect_figure(text_in(field(measurement, "name")), field(measurement, "value"),
                   optional_text_in(field(measurement, "unit")), figures);
  add_figures(figures, row, recording);
  return row;
}

}  // namespace

void add_cache_entry(const Json& entry, const std::vector<std::string>& names, Recording& recording) {
  recording.rows.push_back(cache_row(entry, names, recording));
}

void add_t4_entry(const Json& entry, const Json& metadata, Recording& recording) {
  add_objectives(field(entry, "objectives"), recording);
  // T4 has no place for it, but Truetune's own exports do.
  if (const Json direction = field(metadata, "direction"); !direction.is_null())
    decode(direction, recording.direction);
  recording.rows.push_back(t4_row(entry, metadata, recording));
}

std::string timestamp_in(const Json& entry) {
  return optional_text_in(field(entry, "timestamp"));
}

void add_objectives(const Json& objectives, Recording& recording) {
  constexpr std::size_t max_objectives = 16;
  for (const Json& objective : objectives) {
    const std::string key = optional_text_in(objective);
    if (recording.objective_key.empty()) recording.objective_key = key;
    std::string name = measurement_name(key);
    // The energies of two observers are two objectives.
    if (name != "time" && key != recording.objective_key && name == measurement_name(recording.objective_key))
      name = fmt::format("{} beside {}", key, recording.objective_key);
    if (name.empty() || std::ranges::count(recording.objectives, name) > 0) continue;
    if (recording.objectives.size() == max_objectives)
      throw InputError("it has more than {} objectives", max_objectives);
    recording.objectives.push_back(name);
  }
}

Provenance provenance_in(const Json& facts) {
  Provenance provenance{.kernel = optional_text_in(field(facts, "kernel_name")),
                        .device = optional_text_in(field(facts, "device_name"))};
  if (const Json problem = field(facts, "problem"); problem.is_object()) {
    for (const auto& item : problem.items()) provenance.problem[item.key()] = parameter_value(item.value());
  }
  codec::restore_spellings(field(facts, "problem_spelling"), provenance.problem);
  const Json size = field(facts, "problem_size");
  std::vector<std::string> extents;
  for (const Json& extent : size) extents.push_back(text_in(extent));
  if (extents.size() == 1) provenance.problem["size"] = parameter_value(*size.begin());
  if (extents.size() > 1) provenance.problem["size"] = join(extents, "x");
  return provenance;
}

}  // namespace tune
