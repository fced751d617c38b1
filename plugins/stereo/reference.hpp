// The reference: plain double-precision code that scores planes and searches a few pixels exhaustively.
#pragma once

#include <span>

#include "plugins/stereo/scene.hpp"

namespace stereo {

// Where a probe is: anywhere in the image, or on one of its outermost rows and columns.
enum class Border : std::uint8_t { none, top, bottom, left, right };

// A pixel at which maps are judged, with the lowest cost that the reference found there.
struct Probe {
  std::uint32_t task = 0;
  int column = 0;
  int row = 0;
  Border border = Border::none;
  double depth = 0;
  Vector normal;
  double cost = 0;
  double second_best_cost = 0;  // The lowest at a clearly different depth.
  double tilted_cost = 0;       // The lowest at this depth with the normal tilted by 30 degrees.
};

// About 2,000, spread evenly over the tasks' images, and at least 500 in each. Each image has 32 more
// on each border.
std::vector<Probe> search_probes(const Scene& scene, const Quality& quality);

// The cost of the plane that meets the probe's ray at `depth` with `normal`, in the camera's frame.
double plane_cost(const Scene& scene, const Quality& quality, const Probe& probe, double depth,
                  Vector normal);

// The parallax in pixels of a point at depth 1, in the sources that are near enough to be matched.
double typical_parallax(const Scene& scene, const Task& task);

// The forward-backward reprojection error in pixels: a pixel at `depth` is projected into the source, takes
// the source's depth there, and is projected back.
double reprojection_distance(const View& view, std::size_t pixel, double depth, const View& source,
                             std::span<const float> source_depths);

}  // namespace stereo
