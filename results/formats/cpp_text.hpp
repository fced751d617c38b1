// Names and values as C++ source.
#pragma once

#include <set>

#include "results/records/value.hpp"

namespace tune {

// A program may define it as a macro, and a header may undefine it.
bool can_name_a_macro(const std::string& name);

// A C++ name for each of `names`, all different and none of them `taken`. A name that will do as it is keeps
// its spelling, whatever the others become.
std::map<std::string, std::string> cpp_identifiers(const std::set<std::string>& names,
                                                   std::set<std::string> taken,
                                                   const std::string& prefix = "");

// Text is plain ASCII, and holds no trigraph. A number loses its spelling, since C++ reads 010 as 8.
std::string cpp_literal(const Value& value);

// The header's own Value, made of `value`.
std::string lookup_value_code(const Value& value);

}  // namespace tune
