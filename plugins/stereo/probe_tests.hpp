// Compares a depth map with the reference at its probes: region by region, and for small, systematic errors.
#pragma once

#include <vector>

#include "plugins/stereo/finding.hpp"
#include "plugins/stereo/reference.hpp"

namespace stereo {

// A probe whose match by the reference counts.
struct JudgedProbe {
  Probe probe;
  bool kept = false;   // By the filter.
  bool worse = false;  // It was kept, and the map's plane matches clearly worse than the reference's.
};

// `max_worse_share` is the limit for the whole map, which a part of it may exceed.
std::vector<Finding> test_probes(const Scene& scene, const Quality& quality, const MapView& map,
                                 std::span<const JudgedProbe> probes, double max_worse_share);

}  // namespace stereo
