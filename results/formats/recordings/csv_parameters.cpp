// Types a column as a whole.
#include "results/formats/recordings/csv_parameters.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "base/units.hpp"

namespace tune {
namespace {

using SpeltNumbers = std::map<std::string, double>;

bool is_exact_integer(double number) {
  return number == std::floor(number) && std::abs(number) < 0x1p53;
}

bool spells_a_number_twice(const SpeltNumbers& numbers) {
  std::set<double> distinct;
  for (const auto& [spelling, number] : numbers) distinct.insert(number);
  return distinct.size() < numbers.size();
}

// A data frame writes 32.0 for 32 where the column has an empty cell.
bool holds_only_integers(const ParameterColumn& column, const SpeltNumbers& numbers) {
  bool shows_it = column.spellings.contains("");
  for (const auto& [spelling, number] : numbers) {
    if (!is_exact_integer(number)) return false;
    if (spelling.find_first_of(".,") == std::string::npos) shows_it = true;
  }
  return shows_it;
}

Value number_value(const std::string& spelling, double number, bool is_among_integers) {
  const bool is_plain = parse_number(spelling) == number;
  if (is_plain && !(is_among_integers && spelling.find('.') != std::string::npos))
    return guess_value(spelling);
  if (is_exact_integer(number)) return static_cast<std::int64_t>(number);
  return number;
}

// 1D3 is a Fortran number among samples, and a name among parameters.
bool may_be_number(const ParameterColumn& column, const std::string& spelling) {
  if (column.commas_are_text && spelling.find(',') != std::string::npos) return false;
  return spelling.find_first_of("DnN") == std::string::npos && readings_of(spelling).is_number();
}

}  // namespace

Values values_in(const ParameterColumn& column, const NumberStyle& style) {
  Values values;
  SpeltNumbers numbers;
  for (const std::string& spelling : column.spellings) {
    const std::string word = lower_case(spelling);
    if (word == "true" || word == "false") {
      values.emplace(spelling, word == "true");
    } else if (!may_be_number(column, spelling)) {
      values.emplace(spelling, spelling);
    } else if (const std::optional<double> number = style.number(column.index, spelling)) {
      numbers.emplace(spelling, *number);
    }
  }
  const bool is_text = spells_a_number_twice(numbers);
  const bool is_integral = holds_only_integers(column, numbers);
  for (const auto& [spelling, number] : numbers) {
    if (is_text) {
      values.emplace(spelling, spelling);
    } else {
      values.emplace(spelling, number_value(spelling, number, is_integral));
    }
  }
  return values;
}

}  // namespace tune
