// Compares what programs write.
#pragma once

#include <tune/check.hpp>

#include <optional>
#include <set>
#include <vector>

#include "base/secrets.hpp"

namespace command {

bool is_binary(std::string_view output);

// Empty, or where they first differ. With a tolerance, numbers need only be near, and any white space is as
// good as another.
std::string first_difference(const std::string& name, std::string_view got, std::string_view expected,
                             const std::optional<tune::Tolerance>& tolerance, const tune::Secrets& secrets);

using LineNumbers = std::set<std::size_t>;  // Counted from 0.
// Those lines are left empty, so that the others keep their numbers.
std::string without_lines(std::string text, const LineNumbers& ignored);

// An output as a tolerance sees it.
struct NumbersAndRest {
  std::vector<double> numbers;
  std::string rest;  // With a mark for each number, and without white space.
};
NumbersAndRest split_numbers(std::string_view text);

// Whether NaNs stand where its results should be, as text or as binary floats.
bool is_mostly_nan(std::string_view output);

// Versions that a check of the output should refuse: one with other digits, and one with all else changed
// too.
std::vector<std::string> corruptions_of(const std::string& output);

}  // namespace command
