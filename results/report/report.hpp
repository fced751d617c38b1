// A report's tables, and a comparison's.
#pragma once

#include "results/report/sheets.hpp"

namespace tune {

// `tables` are ids, or empty for all: "overview", "winners" and "costs".
Document report_document(const Entries& entries, const Layout& layout, const ReadWhole& read,
                         const std::vector<std::string>& tables = {});

// Runs of different machines come side by side after the verdicts.
Document comparison_document(const Comparison& comparison);

}  // namespace tune
