// The winners of Kokkos programs, as the file that libtruetune-kokkos.so applies.
#pragma once

#include <functional>

#include "results/store/history.hpp"

namespace tune {

// Of the newest run of each problem and machine. `remark` hears why a run adds nothing. Throws InputError.
std::string kokkos_choices(const Entries& entries, const std::function<void(const std::string&)>& remark);

}  // namespace tune
