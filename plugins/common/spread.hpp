// Chooses evenly spaced indices, for checks that cannot afford to look at everything.
#pragma once

#include <algorithm>
#include <vector>

namespace common {

// Up to `most` of `all` indices, evenly, with the first and the last.
inline std::vector<std::size_t> spread_over(std::size_t all, std::size_t most) {
  std::vector<std::size_t> chosen(std::min(all, most));
  for (std::size_t i = 1; i < chosen.size(); ++i) chosen[i] = i * (all - 1) / (chosen.size() - 1);
  return chosen;
}

}  // namespace common
