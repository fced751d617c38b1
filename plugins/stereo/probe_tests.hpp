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

// The shares of a whole map's probes that may be worse.
struct WorseShares {
  double from_edges = 0;  // Near the edges of surfaces, where a sound map is also less precise.
  double in_all = 0;      // With the reference's chance matches.
};

std::vector<Finding> test_probes(const Scene& scene, const Quality& quality, const MapView& map,
                                 std::span<const JudgedProbe> probes, WorseShares limits);

}  // namespace stereo
