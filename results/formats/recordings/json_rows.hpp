// The entries of Kernel Tuner caches and T4 results, as trials. All throw InputError.
#pragma once

#include "results/formats/recordings/recording.hpp"
#include "results/records/json_codec.hpp"

namespace tune {

Trial cache_row(const Json& entry, const std::vector<std::string>& names);
// `default_to_ms` is for a time that names no unit.
Trial t4_row(const Json& entry, double default_to_ms);
double t4_time_unit_ms(const Json& metadata);

// From kernel_name, device_name, and problem or problem_size.
Provenance provenance_in(const Json& facts);
// Empty unless it has a timestamp in UTC.
std::string time_of_entry(const Json& entry);

}  // namespace tune
