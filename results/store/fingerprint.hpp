// What a run's results depend on. They may be reused, by --resume or by a second call of a night, only while
// all of it is unchanged.
#pragma once

#include "results/records/records.hpp"

namespace tune {

// A clause for each part that differs; none if the stored run may be reused.
std::vector<std::string> fingerprint_changes(const Header& stored, const Header& now);

// The same for the code, the commit and the inputs alone, which can be known away from the run's machine.
std::vector<std::string> code_changes(const Header& stored, const Header& now);

}  // namespace tune
