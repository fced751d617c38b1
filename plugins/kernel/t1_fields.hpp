// Reads the fields of a T1 file's objects. All of these throw BadInput.
#pragma once

#include "plugins/kernel/formula.hpp"

namespace kernel::t1 {

// Two tools read T1, and give some of its fields different meanings.
enum class Tool : std::uint8_t { ktt, kernel_tuner };

std::string text_of(const Json& table, const char* key, const std::string& fallback = "");
const Json& needed(const Json& table, const char* key);
// The first of `known` stands for a field that is missing.
std::string one_of(const Json& table, const char* key, const std::vector<std::string>& known);

// Adds the keys that `table` has beside the `known` ones to `unused`.
void add_unknown_keys(const Json& table, const common::Names& known, common::Names& unused);

}  // namespace kernel::t1
