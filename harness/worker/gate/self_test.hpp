// Tests a plugin's check, by showing it outputs that are wrong on purpose.
#pragma once

#include "harness/worker/abi/host.hpp"

namespace tune {

// host.results must hold outputs that have passed, and is left as it was. Each output is corrupted alone:
// grossly, and then in finer ways for as long as `seconds` last. `earlier_outputs` are those of other inputs,
// by buffer, and may be empty.
//
// Returns a phrase for each fault that the check let through, such as "it accepts zeros in y", and one for
// what was not tried. Throws a Failure with `broken_check` if it accepts gross corruption.
std::vector<std::string> test_check(Host& host, void* problem,
                                    const std::map<std::size_t, ConstBytes>& earlier_outputs, double seconds);

}  // namespace tune
