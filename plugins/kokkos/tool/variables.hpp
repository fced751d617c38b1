// A program's own tuning variables, as text.
#pragma once

#include <impl/Kokkos_Profiling_C_Interface.h>

#include <string>
#include <vector>

namespace kokkos_tool {

using VariableValue = Kokkos_Tools_VariableValue_ValueUnion;

struct Candidate {
  std::string text;
  VariableValue value;
};

std::string value_text(const VariableValue& value, Kokkos_Tools_VariableInfo_ValueType type);

// All of a set, and at most 64 of a range, evenly spaced. None if the variable is unbounded.
std::vector<Candidate> candidates_of(const Kokkos_Tools_VariableInfo& info);

}  // namespace kokkos_tool
