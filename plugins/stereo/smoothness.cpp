// Finds noise and constants in a depth map. This needs no match by the reference, so it covers every pixel.
//
// A sound map is made of slanted planes that spread to their neighbours and then pass a median filter. Even
// where the photos show nothing, its depths neither jump at every pixel nor repeat to the last bit.
#include "plugins/stereo/smoothness.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "plugins/common/host_device.hpp"

namespace stereo {
namespace {

// A jump in depth is more than this share of the depth range, and more than this much parallax.
constexpr double jump_share = 0.02;
constexpr double jump_parallax_pixels = 0.5;
constexpr double max_noisy_share = 0.6;
constexpr double max_noisy_share_of_pair = 0.75;  // A single source leaves more of a view unseen.
// A smaller image has no coarser level, and keeps its random planes wherever no source sees it.
constexpr int min_side_for_noise = 80;
constexpr double max_constant_share = 0.5;
constexpr double run_deviations = 4;
constexpr int blocks_per_side = 8;
// Within this share of an end of the depth range, a depth may have been clamped, and so may repeat.
constexpr double clamp_tolerance = 1e-4;

// Of runs of three neighbouring pixels.
struct RunCounts {
  int runs = 0;
  int noisy = 0;     // The depth jumps from each pixel to the next.
  int constant = 0;  // All three have the same depth.

  void add(const RunCounts& other) {
    runs += other.runs;
    noisy += other.noisy;
    constant += other.constant;
  }
};

// The run of the pixel (x, y) and its neighbours, (dx, dy) before and after it.
RunCounts classify(const MapView& map, int x, int y, int dx, int dy) {
  const Task& task = map.task;
  const double before = map.depth(x - dx, y - dy);
  const double depth = map.depth(x, y);
  const double after = map.depth(x + dx, y + dy);
  if (before == 0 || depth == 0 || after == 0) return {};
  RunCounts counts{.runs = 1};
  if (before == depth && after == depth) {
    // A clamped plane keeps its slope, and so its normal changes from pixel to pixel.
    const bool clamped =
        depth < (1 + clamp_tolerance) * task.depth_min || depth > (1 - clamp_tolerance) * task.depth_max;
    if (!clamped || length(map.normal(x - dx, y - dy) - map.normal(x + dx, y + dy)) == 0) counts.constant = 1;
    return counts;
  }
  // A steep surface has large steps too, but they are nearly equal.
  const double least_change =
      std::min({std::abs(depth - before), std::abs(after - depth), std::abs(after - 2 * depth + before)});
  if (least_change > jump_share * (task.depth_max - task.depth_min) &&
      least_change * map.parallax > jump_parallax_pixels * depth * depth)
    counts.noisy = 1;
  return counts;
}

void keep_worst(Finding& finding, int count, double max_share, int runs, const std::string& place,
                const char* what) {
  if (runs == 0) return;
  const double used = count / allowed_count(max_share, runs, run_deviations);
  if (used <= finding.used) return;
  finding.used = used;
  finding.reason = fmt::format("{} {} at {} of {} pixels", place, what, count, runs);
}

}  // namespace

std::vector<Finding> test_smoothness(const MapView& map) {
  const int width = map.camera.width;
  const int height = map.camera.height;
  const int block_width = common::ceil_div(width, blocks_per_side);
  const int block_height = common::ceil_div(height, blocks_per_side);
  std::vector<RunCounts> rows(height);
  std::vector<RunCounts> columns(width);
  std::vector<RunCounts> blocks(std::size_t{blocks_per_side} * blocks_per_side);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      if (y > 0 && y + 1 < height) columns[x].add(classify(map, x, y, 0, 1));
      if (x == 0 || x + 1 == width) continue;
      const RunCounts across = classify(map, x, y, 1, 0);
      rows[y].add(across);
      blocks[y / block_height * blocks_per_side + x / block_width].add(across);
    }
  }

  const double noise_limit = map.task.sources.size() == 1 ? max_noisy_share_of_pair : max_noisy_share;
  Finding noise{.metric = "noise_used"};
  Finding constant{.metric = "constant_used"};
  const auto judge = [&](const RunCounts& counts, const std::string& place) {
    if (std::min(width, height) >= min_side_for_noise)
      keep_worst(noise, counts.noisy, noise_limit, counts.runs, place, "is noise: its depth jumps");
    keep_worst(constant, counts.constant, max_constant_share, counts.runs, place,
               "is constant: its depth repeats exactly");
  };
  for (int y = 0; y < height; ++y) judge(rows[y], fmt::format("row {}", y));
  for (int x = 0; x < width; ++x) judge(columns[x], fmt::format("column {}", x));
  for (int block = 0; block < std::ssize(blocks); ++block) {
    judge(blocks[block], fmt::format("the block from ({}, {})", block % blocks_per_side * block_width,
                                     block / blocks_per_side * block_height));
  }
  return {noise, constant};
}

}  // namespace stereo
