// What decided, in one run, which configurations are allowed. An export applies it at other sizes.
#pragma once

#include <functional>
#include <vector>

#include "results/records/fields.hpp"
#include "results/records/value.hpp"

namespace tune {

struct ParameterRules {
  std::string name;
  // What the plugin offers for this problem, before any narrowing. Empty if a config file lists the values.
  std::vector<Value> values;
  std::string condition;
  TUNE_FIELDS(name, values, condition)

  bool operator==(const ParameterRules&) const = default;
};

struct VariantRules {
  std::string backend;
  std::string name;
  std::vector<ParameterRules> parameters;
  std::vector<std::string> constraints;
  TUNE_FIELDS(backend, name, parameters, constraints)

  bool operator==(const VariantRules&) const = default;
};

// In an expression, a quoted text that is private is replaced by its digest.
struct SpaceRules {
  std::vector<VariantRules> variants;
  std::vector<std::string> file_constraints;
  std::vector<std::string> flag_constraints;
  // Of the host's GPU, which constraints may name even where no variant uses it.
  std::string gpu_name;
  Values gpu_limits;
  TUNE_FIELDS(variants, file_constraints, flag_constraints, gpu_name, gpu_limits)

  bool operator==(const SpaceRules&) const = default;
};

// Its constraints and conditions.
std::vector<std::string*> expressions_in(SpaceRules& rules);

void replace_quoted_texts(std::string& expression,
                          const std::function<std::string(const std::string&)>& replace);

}  // namespace tune
