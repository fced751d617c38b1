// What every variant's search is asked, on either backend.
#pragma once

#include <cstddef>
#include <cstdint>

#include "plugins/common/host_device.hpp"

namespace registration {

constexpr int max_neighbours = 64;
constexpr int max_channels = 256;

// A view of a batch of clouds, stored as [cloud][channel][point], as DGCNN keeps them.
struct Clouds {
  const float* values = nullptr;
  int count = 0;
  int channels = 0;
  int points = 0;

  [[nodiscard]] TUNE_HOST_DEVICE const float* row(int cloud, int channel) const {
    return values + (static_cast<std::size_t>(cloud) * channels + channel) * points;
  }
  [[nodiscard]] Clouds part(int first, int clouds) const { return {row(first, 0), clouds, channels, points}; }
};

struct Search {
  Clouds queries;
  Clouds targets;  // The same clouds as the queries, except in ICP.
  int k = 1;
  std::int32_t* neighbours = nullptr;  // The result: [cloud][query][rank], nearest first.
  // For ICP: a search may give any target for a query that has none nearer than this.
  float max_squared_distance = 0;
  // For ICP: since the last search only the queries have moved, and `neighbours` still holds its result.
  bool warm_start = false;

  [[nodiscard]] TUNE_HOST_DEVICE bool is_self_search() const { return queries.values == targets.values; }
  [[nodiscard]] TUNE_HOST_DEVICE std::int32_t* result(int cloud, int query) const {
    return neighbours + (static_cast<std::size_t>(cloud) * queries.points + query) * k;
  }
};

}  // namespace registration
