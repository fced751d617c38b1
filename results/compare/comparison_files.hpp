// A comparison in the forms that programs read.
#pragma once

#include "results/compare/comparison.hpp"

namespace tune {

// Something that should have given a run to compare, and did not.
struct Mishap {
  std::string name;
  std::string machine;
  std::string reason;
  TUNE_FIELDS(name, machine, reason)
};

std::string comparison_json(const Comparison& comparison, const std::vector<Mishap>& mishaps);
std::string comparison_junit(const Comparison& comparison, const std::vector<Mishap>& mishaps);

}  // namespace tune
