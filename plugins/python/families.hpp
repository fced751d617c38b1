// Families of values for arguments that the user has made, and whose domain nobody has stated.
//
// A family maps each value by itself, and equal values alike. So zeros, symmetry, triangles and infinite
// masks stay, and arrays of whole numbers, which may be labels or masks, are left alone.
#pragma once

#include "plugins/python/blocks.hpp"

namespace python {

enum class Family : std::uint8_t {
  varied,  // For an input that holds one value throughout, or is not initialised, on which faults stay
           // hidden.
  both_signs,
  large,
  small
};

const char* name_of(Family family);
// Those that would change a block.
std::vector<Family> families_for(const std::vector<Block>& blocks);

// These return copies, and share the blocks that they do not change.
std::vector<Block> in_family(std::vector<Block> blocks, Family family);
// Each value is moved by up to `share` of itself, or by one step of its type.
std::vector<Block> nudged(std::vector<Block> blocks, double share);

}  // namespace python
