// Tells a pose that only lays floor on floor from one that also matches what stands on it.
#pragma once

#include "plugins/registration/sample.hpp"

namespace registration {

struct PlaneMatch {
  // Most of the matches lie on planes along which the scans could slide, and nothing else holds them.
  bool slides = false;
  // Of the two scans, those in which many points off these planes lie over the other scan without a match.
  int contradicting_scans = 0;
};

// The points of both scans are in one frame. Those within `tolerance` of the other scan are the matches.
PlaneMatch judge_planes(const std::vector<Vector3>& source, const std::vector<Vector3>& target,
                        double tolerance);

}  // namespace registration
