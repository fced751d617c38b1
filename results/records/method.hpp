// The way of timing and the goal, field by field. Keys, labels, flags and messages all come from this one
// list.
#pragma once

#include "results/records/records.hpp"

namespace tune {

struct MethodField {
  std::string flag;   // As "--max-memory".
  std::string value;  // As the flag takes it; for a switch, "on" or "off".
  std::string label;  // For tables, as "within 2.00 GiB"; empty at the default.
};

std::vector<MethodField> method_fields(const Method& method, const Goal& goal);

// The flags that ask for it.
std::vector<std::string> method_flags(const Method& method, const Goal& goal);

}  // namespace tune
