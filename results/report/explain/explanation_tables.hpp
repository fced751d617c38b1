// An explanation as tables and as JSON.
#pragma once

#include "results/records/records.hpp"
#include "results/report/table.hpp"

namespace tune {

// The findings first, as notes.
std::vector<Table> explanation_tables(const Header& header, const Explanation& explanation);

std::string explanation_json(const Explanation& explanation);

}  // namespace tune
