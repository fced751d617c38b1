// A scene together with the harness's buffers for it: what every variant works on.
#pragma once

#include <tune/problem.hpp>

#include "plugins/stereo/scene.hpp"

namespace stereo {

struct Workload {
  Scene scene;
  Quality quality;
  std::vector<tune::Input<std::uint8_t>> images;  // By view.
  std::vector<tune::Output<float>> depths;        // By task.
  std::vector<tune::Output<float>> normals;
  std::vector<tune::Input<float>> earlier_depths;  // By view; of no length where it has none.
  std::vector<tune::Input<float>> earlier_normals;

  [[nodiscard]] std::optional<std::size_t> photometric_task(std::size_t view) const;
};
using SharedWorkload = std::shared_ptr<const Workload>;

// Declares the buffers, the work and the check.
SharedWorkload declare_workload(tune::Problem& problem, Scene scene, Quality quality);

}  // namespace stereo
