// Tells the run file what the default configuration computed, so that a baseline can show when that changes.
#pragma once

#include "plugins/python/reference.hpp"

namespace python {

// `other_inputs` is a digest of what the function gets besides `blocks`.
void keep_answers(const tune::Problem& problem, const std::vector<Block>& blocks,
                  const std::string& other_inputs, const std::vector<Result>& results,
                  std::span<const std::byte> reference);

}  // namespace python
