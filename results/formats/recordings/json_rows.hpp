// The entries of Kernel Tuner caches and T4 results, as trials. All throw InputError.
#pragma once

#include "results/formats/recordings/recording.hpp"
#include "results/records/json_codec.hpp"

namespace tune {

// These add the entry's row to `recording`, and what the entry says of its objectives and its unit.
void add_cache_entry(const Json& entry, const std::vector<std::string>& names, Recording& recording);
void add_t4_entry(const Json& entry, const Json& metadata, Recording& recording);
// Empty if the entry has none.
std::string timestamp_in(const Json& entry);

// From a name or a list of names.
void add_objectives(const Json& objectives, Recording& recording);
// From kernel_name, device_name, and problem or problem_size.
Provenance provenance_in(const Json& facts);

}  // namespace tune
