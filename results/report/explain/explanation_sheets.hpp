// An explanation as tables and as JSON.
#pragma once

#include "results/records/records.hpp"
#include "results/report/sheet.hpp"

namespace tune {

// The findings first, as notes.
std::vector<Sheet> explanation_sheets(const Header& header, const Explanation& explanation);

std::string explanation_json(const Explanation& explanation);

}  // namespace tune
