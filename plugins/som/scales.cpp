// Where a table's features lie, and how large they are. Medians are taken over a few rows.
#include "plugins/som/scales.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "base/parallel.hpp"
#include "plugins/common/host_device.hpp"
#include "plugins/common/spread.hpp"

namespace som {
namespace {

constexpr std::size_t sampled_rows = 127;
constexpr float min_magnitude = 1e-30F;
// A feature has an offset if its median is over this many times the distance between its quartiles.
constexpr double min_offset_ratio = 16;

std::vector<float> sampled_values(std::span<const float> data, std::size_t features, std::size_t feature) {
  std::vector<float> values;
  for (const std::size_t row : common::spread_over(data.size() / features, sampled_rows))
    values.push_back(data[row * features + feature]);
  return values;
}

// Raises each of `magnitudes` to the largest absolute value that its feature has in `rows`. Returns whether
// any value is negative.
bool raise_magnitudes(std::span<const float> rows, std::vector<float>& magnitudes) {
  const std::size_t features = magnitudes.size();
  const auto per_task = common::round_up<std::size_t>(1 << 20, features);
  bool has_negative = false;
  std::mutex mutex;
  tune::parallel_for(common::ceil_div(rows.size(), per_task), [&](std::size_t task) {
    std::vector<float> low(features);
    std::vector<float> high(features);
    const std::size_t end = std::min(rows.size(), (task + 1) * per_task);
    for (std::size_t row = task * per_task; row < end; row += features) {
      for (std::size_t f = 0; f < features; ++f) {
        low[f] = std::min(low[f], rows[row + f]);
        high[f] = std::max(high[f], rows[row + f]);
      }
    }
    const std::scoped_lock lock(mutex);
    for (std::size_t f = 0; f < features; ++f) {
      magnitudes[f] = std::max({magnitudes[f], -low[f], high[f]});
      if (low[f] < 0) has_negative = true;
    }
  });
  return has_negative;
}

bool subtracts_exactly(float value, float offset) {
  const float difference = value - offset;
  return double{difference} + offset == value;
}

}  // namespace

FeatureScales scales_of(std::span<const float> data, std::span<const float> start, std::size_t features) {
  FeatureScales scales{.largest = std::vector(features, min_magnitude),
                       .typical = std::vector<float>(features)};
  scales.has_negative_sample = raise_magnitudes(data, scales.largest);
  tune::parallel_for(features, [&](std::size_t f) {
    std::vector<float> values = sampled_values(data, features, f);
    for (float& value : values) value = std::abs(value);
    std::erase_if(values, [](float value) { return value < min_magnitude; });
    std::ranges::sort(values);
    scales.typical[f] = values.empty() ? scales.largest[f] : values[values.size() / 2];
  });
  raise_magnitudes(start, scales.largest);
  return scales;
}

std::vector<float> remove_offsets(std::span<float> data, std::span<float> start, std::size_t features) {
  std::vector<float> offsets(features);
  tune::parallel_for(features, [&](std::size_t f) {
    std::vector<float> values = sampled_values(data, features, f);
    std::ranges::sort(values);
    const float median = values[values.size() / 2];
    const double spread = double{values[3 * values.size() / 4]} - values[values.size() / 4];
    if (std::abs(median) <= min_offset_ratio * spread) return;
    for (std::size_t i = f; i < data.size(); i += features) {
      if (!subtracts_exactly(data[i], median)) return;
    }
    for (const std::span<float> rows : {data, start}) {
      for (std::size_t i = f; i < rows.size(); i += features) rows[i] -= median;
    }
    offsets[f] = median;
  });
  return offsets;
}

}  // namespace som
