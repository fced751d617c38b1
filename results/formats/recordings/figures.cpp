// Brings the figures of an entry into the units of its run.
#include "results/formats/recordings/figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "base/time_units.hpp"
#include "results/records/measurement.hpp"

namespace tune {
namespace {

// How many of `base` the unit is.
std::optional<double> scale_of(const std::string& unit, const std::string& base) {
  static const std::map<std::string, std::pair<std::string, double>> units{
      {"uJ", {"J", 1e-6}},   {"\u00B5J", {"J", 1e-6}}, {"\u03BCJ", {"J", 1e-6}}, {"mJ", {"J", 1e-3}},
      {"kJ", {"J", 1e3}},    {"MJ", {"J", 1e6}},       {"MW", {"W", 1e6}},       {"joules", {"J", 1}},
      {"Joules", {"J", 1}},  {"Wh", {"J", 3600}},      {"mW", {"W", 1e-3}},      {"kW", {"W", 1e3}},
      {"watts", {"W", 1}},   {"Watts", {"W", 1}},      {"bytes", {"B", 1}},      {"kB", {"B", 1e3}},
      {"MB", {"B", 1e6}},    {"GB", {"B", 1e9}},       {"KiB", {"B", 0x1p10}},   {"MiB", {"B", 0x1p20}},
      {"GiB", {"B", 0x1p30}}};
  if (unit == base) return 1;
  const auto found = units.find(unit);
  if (found == units.end() || found->second.first != base) return std::nullopt;
  return found->second.second;
}

// The same for any units of time, and for units that differ only in their prefixes.
std::optional<double> ratio_of_units(std::string_view unit, std::string_view base) {
  if (unit == base) return 1;
  const std::optional<double> unit_ms = milliseconds_per(unit);
  const std::optional<double> base_ms = milliseconds_per(base);
  if (unit_ms && base_ms) return *unit_ms / *base_ms;
  static const std::map<std::string_view, double> prefixes{
      {"n", 1e-9},    {"u", 1e-6},    {"\u00B5", 1e-6}, {"m", 1e-3},   {"", 1},
      {"k", 1e3},     {"M", 1e6},     {"G", 1e9},       {"T", 1e12},   {"P", 1e15},
      {"Ki", 0x1p10}, {"Mi", 0x1p20}, {"Gi", 0x1p30},   {"Ti", 0x1p40}};
  for (const auto& [prefix, factor] : prefixes) {
    if (!unit.starts_with(prefix) || unit.size() == prefix.size()) continue;
    const std::string_view stem = unit.substr(prefix.size());
    if (!base.ends_with(stem)) continue;
    const auto other = prefixes.find(base.substr(0, base.size() - stem.size()));
    if (other != prefixes.end()) return factor / other->second;
  }
  return std::nullopt;
}

void add_with_unit_in_name(const RecordedFigure& figure, Trial& row) {
  row.metrics[fmt::format("{} ({})", figure.name, figure.unit.empty() ? "no unit" : figure.unit)] =
      figure.value;
}

// A metric has the unit that its name is, as GB/s, or else the first that the file gives it.
void add_metric(const RecordedFigure& figure, Trial& row, Recording& recording) {
  const bool is_named_by_unit = figure.name.find('/') != std::string::npos &&
                                (figure.unit.empty() || ratio_of_units(figure.unit, figure.name));
  const std::string& unit = is_named_by_unit && figure.unit.empty() ? figure.name : figure.unit;
  const std::string& base =
      recording.metric_units.try_emplace(figure.name, is_named_by_unit ? figure.name : unit).first->second;
  const std::optional<double> ratio = ratio_of_units(unit, base);
  if (ratio && std::isfinite(figure.value * *ratio)) {
    row.metrics[figure.name] = figure.value * *ratio;
  } else {
    add_with_unit_in_name(figure, row);
  }
}

void add_measurement(const RecordedFigure& figure, const Measure& measure, Trial& row) {
  // An observer's name implies the unit, and a whole number of memory is in bytes.
  const bool implies_unit = figure.name != measure.name || (measure.name == "memory" && figure.is_count);
  const std::optional<double> scale =
      figure.unit.empty() && implies_unit ? 1 : scale_of(figure.unit, measure.unit);
  const double scaled = figure.value * scale.value_or(0);
  if (scale && scaled >= 0 && scaled < 0x1p63) {
    set_measurement(row, measure.name, scaled);
  } else {
    add_with_unit_in_name(figure, row);
  }
}

// The name of the figure that is the trial's energy, power or memory, where several could be.
std::string source_of(const std::string& measurement, const std::vector<RecordedFigure>& figures,
                      const Recording& recording) {
  if (measurement_name(recording.objective_key) == measurement) return recording.objective_key;
  std::string source;
  for (const RecordedFigure& figure : figures) {
    if (measurement_name(figure.name) != measurement) continue;
    if (figure.name != measurement || !figure.unit.empty()) return figure.name;
    source = figure.name;
  }
  return source;
}

}  // namespace

// Kernel Tuner's observers report joules and watts under their own prefixes.
std::string measurement_name(const std::string& name) {
  if (lower_case(name) == "time" || lower_case(name) == "totalduration") return "time";
  if (name == "nvml_energy" || name == "ps_energy") return "energy";
  if (name == "nvml_power" || name == "ps_power") return "power";
  return name;
}

void add_figures(const std::vector<RecordedFigure>& figures, Trial& row, Recording& recording) {
  std::map<std::string, std::string> sources;
  for (const RecordedFigure& figure : figures) {
    const Measure measure = measure_named(measurement_name(figure.name));
    const bool is_bookkeeping = measure.name == "time" || measure.name.ends_with("_time");
    if (is_bookkeeping || row.config.parameters.contains(figure.name)) continue;
    if (measure.unit.empty()) {
      add_metric(figure, row, recording);
      continue;
    }
    if (!sources.contains(measure.name)) sources[measure.name] = source_of(measure.name, figures, recording);
    if (figure.name == sources[measure.name]) {
      add_measurement(figure, measure, row);
    } else if (figure.name == measure.name) {
      add_with_unit_in_name(figure, row);
    } else {
      add_metric(figure, row, recording);
    }
  }
}

}  // namespace tune
