// The tiles and teams that Kokkos offers, and how to ask for one.
//
// Kokkos does not take a tile from a tool. It lists the candidates for each dimension, and takes a fraction
// in [0, 1) that picks from that list. It does not show the lists either, so they are worked out here: powers
// of two whose product stays below a limit, and for teams the largest size and its halves. On the host the
// limits are known. On a GPU they can be lower for a kernel with many registers, and a value then names the
// place in the list.
#pragma once

#include "plugins/kokkos/tool/protocol.hpp"

namespace kokkos_tool {

inline constexpr char extent_separator = 'x';

struct PolicyValue {
  std::string text;  // "4x64" for a tile; for a team its size, on a GPU with the vector length: "32x4".
  std::vector<double> fractions;
};

bool is_host_space(const std::string& space);

// Empty if the subject is no tile or team, or if there is nothing to choose.
std::vector<PolicyValue> policy_values(const Subject& subject);

}  // namespace kokkos_tool
