// What a plugin declares: its settings and, for a problem, its variants.
#pragma once

#include "results/records.hpp"

namespace tune {

struct Setting {
  std::string name;
  std::string help;
  Value fallback;
  bool is_path = false;
  std::optional<Interval> range;
  TUNE_FIELDS(name, help, fallback, is_path, range)
};

struct PluginInfo {
  std::string name;
  std::string summary;
  Build build;
  std::vector<Setting> settings;
  bool has_job = false;
  TUNE_FIELDS(name, summary, build, settings, has_job)
};

struct Parameter {
  std::string name;
  std::vector<Value> values;  // The first is the default.
  std::string condition;      // Empty if the parameter is always active.
  bool per_process = false;
  TUNE_FIELDS(name, values, condition, per_process)
};

struct VariantInfo {
  std::string backend;
  std::string name;
  std::vector<Parameter> parameters;
  std::vector<std::string> constraints;
  TUNE_FIELDS(backend, name, parameters, constraints)
};

struct Declaration {
  std::vector<VariantInfo> variants;
  std::vector<std::string> input_files;
  std::optional<double> flops;
  std::optional<double> bytes;
  bool generated = false;  // The inputs come from the seed.
  TUNE_FIELDS(variants, input_files, flops, bytes, generated)
};

// The `name` of each item.
template <class Items>
std::vector<std::string> names_in(const Items& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) names.push_back(item.name);
  return names;
}

}  // namespace tune
