// Judges depth maps by their quality, without ground truth, and measures accuracy where there is some.
#pragma once

#include "plugins/stereo/reference.hpp"
#include "plugins/stereo/workload.hpp"

namespace stereo {

// Reports metrics, and throws tune::Wrong for a map that falls short.
void check_maps(const Workload& workload, tune::Outputs& outputs, std::span<const Probe> probes);

// Counts, over any number of maps, the ground-truth pixels whose depth is within 1%.
class Accuracy {
 public:
  void add(const DepthMap& truth, const Camera& camera, std::span<const float> depths);
  // Nothing without ground truth.
  void report(const tune::Stage& stage) const;

 private:
  double known_ = 0;
  double kept_ = 0;
  double right_ = 0;
};

}  // namespace stereo
