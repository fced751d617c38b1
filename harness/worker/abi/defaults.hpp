// The configuration that stands for the reference.
#pragma once

#include "harness/worker/abi/host.hpp"

namespace tune {

// `wanted` is a variant's number, or -1 for the first that is searched, allowed and can run here. A variant
// that is only for the reference also gets the parameters of that one. Throws InputError.
Configuration default_configuration(const Host& host, std::int32_t wanted);

}  // namespace tune
