// Finds x, y and z among the names of a table's columns.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace registration {

using Names = std::vector<std::string>;

struct Axes {
  std::array<std::size_t, 3> columns{0, 1, 2};
  std::string unit;  // Empty unless the names give a known one.

  bool operator==(const Axes&) const = default;
};

// Splits a comment, or a heading that has another separator than its table.
Names split_names(std::string_view line);
// For words between spaces: leaves out a leading mark or label, and joins a unit such as "[m]" to its name.
Names names_from_words(const Names& words);

bool names_an_index(const std::string& name);
// Whether tables of points are known to have such a column, or the name is spelt as no word is.
bool names_a_column(const std::string& name);
// A number, or a word of a sentence about the columns.
bool is_prose(const std::string& word);

// Null unless all three are named. Throws tune::BadInput if they are named twice, or in different units.
std::optional<Axes> find_axes(const Names& names, const std::string& place);

// For names in which find_axes finds nothing: the first three columns after those of an index. Throws
// tune::BadInput if the names speak against that.
Axes first_three_axes(const Names& names, const std::string& place);

}  // namespace registration
