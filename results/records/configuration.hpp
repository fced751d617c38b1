// A variant with values for its parameters.
#pragma once

#include <string>

#include "results/records/value.hpp"

namespace tune {

struct Configuration {
  std::string backend;
  std::string variant;
  Values parameters;  // Only the active ones.

  bool operator==(const Configuration&) const = default;
  bool operator<(const Configuration& other) const;
};

// "cuda/variant a=1 b=2"; only the parameters for an imported configuration.
// Where many parameters are "auto", it gives only their count.
std::string to_string(const Configuration& config);

}  // namespace tune
