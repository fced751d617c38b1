// What the digests of outputs say of how a configuration responds to other input values.
#pragma once

#include "harness/client/runner.hpp"

namespace tune {

// Whether any bit of an output has changed.
bool has_changed(const ValueResponse& response);
// Whether an output has changed by more than rounding could explain.
bool has_moved(const ValueResponse& response);

// Two configurations, held against each other where there is no reference.
struct Agreement {
  // Every output that the other values have moved is as close as on the problem's own, and so close that an
  // unmoved one would not be.
  bool agrees = false;
  std::optional<std::string>
      differing_output;  // One that is much further off than on the problem's own values.
};
Agreement agreement_of(const ValueResponse& response, const ValueResponse& stand_in);

}  // namespace tune
