// Makes the arguments' values, and declares their buffers and checks.
#pragma once

#include "plugins/kernel/spec.hpp"

namespace kernel {

// Takes a missing type from the argument's .npy file. Throws BadInput.
void settle_types(Spec& spec);

// `count` is null to take all of a file. Throws BadInput.
Bytes values_for(const Contents& contents, const ElementType& type, std::optional<std::size_t> count,
                 const Json& constants, std::uint64_t seed);

// A buffer for each argument that is neither a value nor scratch. Outputs that expect nothing are checked
// against the variant `reference`.
std::vector<tune::Output<std::byte>> declare_arguments(tune::Problem& problem,
                                                       const std::shared_ptr<const Spec>& spec,
                                                       std::int32_t reference);

}  // namespace kernel
