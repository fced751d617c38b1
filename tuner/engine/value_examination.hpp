// Finds out whether one configuration computes its outputs from what its input buffers hold at each launch.
#pragma once

#include "tuner/engine/value_probes.hpp"

namespace tune {

struct ValueFindings {
  std::optional<Trial> failure;
  // The values that are to take turns with the problem's own, and what can be asked of their outputs.
  std::optional<Instance> other_values;
  OtherOutputs other_outputs = OtherOutputs::unjudged;
  bool outputs_move = false;  // On those values, by more than rounding.
  bool established = false;
  std::string detail;
};

// A launch that keeps something from an earlier one is wrong on the problem's own values once it has seen
// others, which takes no further reference. One that relies on work done before it, on the host's copy of the
// inputs, is wrong only on the others. Those are judged by the first of these that serves:
//   1. The reference of a second seed. It does not serve if a value that came with the seed is in no buffer.
//   2. The plugin's reference for changed values. It does not serve if it reads a copy of its own.
//   3. The outputs of the default configuration.
// A reference serves once any configuration has passed it, so its refusal alone is never a verdict.
ValueFindings examine_values(RunContext& context, ValueProbes& probes, const Configuration& config);

}  // namespace tune
