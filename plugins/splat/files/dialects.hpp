// The reader of each way in which models are stored. All throw tune::BadInput.
#pragma once

#include "plugins/splat/files/model_builder.hpp"

namespace splat {

// The original trainer's PLY, and those that differ from it in a few properties.
ModelFile read_plain_ply(const common::Ply& ply, const std::string& name, int most_coefficients);
// PlayCanvas's, which SuperSplat and gsplat write too.
ModelFile read_compressed_ply(const common::Ply& ply, const std::string& name, int most_coefficients);
// The .splat of antimatter15's viewer.
ModelFile read_splat_records(const common::File& file);

}  // namespace splat
