// Makes a run of another tuner's results.
#pragma once

#include "results/formats/recordings/recording.hpp"

namespace tune {

// What is empty in `given` comes from the file or else from its name, as KERNEL__DEVICE.csv or DEVICE.csv.
// Throws InputError for a file that is a run already.
Run imported_run(const Recording& recording, const std::filesystem::path& path, const Provenance& given);

}  // namespace tune
