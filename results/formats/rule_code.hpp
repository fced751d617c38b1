// Translates a rule from the expression language into C++ for the exported header.
#pragma once

#include "results/formats/export_table.hpp"

namespace tune {

// A truth value in terms of the header's `query` and the functions in header_arithmetic.cpp. Null if the rule
// needs a list whose length depends on a size, round() to digits, an integer of 2^126 or more, or very much
// code.
std::optional<std::string> rule_code(const ExportRule& rule, const ExportSettings& settings);

// The value that the query has for a setting, or for the machine's cores or compute capability.
std::string query_code(const std::string& name, const ExportSettings& settings);

}  // namespace tune
