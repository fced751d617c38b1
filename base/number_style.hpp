// Decides how a table spells its numbers: with a decimal point or a decimal comma, and with grouped digits.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tune {

enum class DecimalMark : std::uint8_t { point, comma };

// What a cell is worth under either mark. The other mark, a space or an apostrophe may group its digits.
struct Readings {
  std::optional<double> with_point;
  std::optional<double> with_comma;

  [[nodiscard]] bool is_number() const { return with_point || with_comma; }
  // As "1.250" and "1,250" are. Only the rest of their table can tell.
  [[nodiscard]] bool is_ambiguous() const;
};

// Takes whatever parse_any_number does, too.
Readings readings_of(std::string_view cell);

// Whether it is spelt as a date or a time with a point is: 15.03, 1.2, 12.2024, 2024.12 or 9.30.
bool may_be_date(std::string_view cell);

// "could be 1.25 or 1250, and ...", for a message that names the cell first.
std::string describe_ambiguity(std::string_view cell);

// "'1.250' is read as 1.25, ...", for a note on a doubtful cell.
std::string describe_doubt(std::string_view cell, double number);

// Show it every cell of a table, then ask it for their numbers.
class NumberStyle {
 public:
  explicit NumberStyle(char separator) : separator_(separator) {}

  void learn(std::size_t column, std::string_view cell);
  // For the columns that show no mark, in place of what the others show.
  void assume(DecimalMark mark) { assumed_ = mark; }

  // The mark that the column's own cells show. Null if they show none, or both.
  [[nodiscard]] std::optional<DecimalMark> mark_in(std::size_t column) const;
  // An ambiguous cell follows its column, else the other columns, else the habit of those who write this
  // separator. Null if the cell is no number, or if these do not settle it.
  [[nodiscard]] std::optional<double> number(std::size_t column, std::string_view cell) const;
  // Whether only that habit settles the cell, and the other reading is plausible enough to be worth a note.
  [[nodiscard]] bool is_doubtful(std::size_t column, std::string_view cell) const;

 private:
  struct Evidence {
    bool point = false;
    bool comma = false;
    bool bare_integer = false;
    bool unround = false;  // A cell with a mark does not end in 0.
    bool date = false;     // A cell can be nothing but a date or a time with points, as 01.02 is.
    std::size_t possible_dates = 0;
    std::size_t numbers = 0;
    std::size_t texts = 0;
  };

  [[nodiscard]] const Evidence& table_evidence() const;
  [[nodiscard]] std::optional<DecimalMark> mark_for(std::size_t column, std::string_view cell) const;

  char separator_;
  std::optional<DecimalMark> assumed_;
  std::vector<Evidence> columns_;
  mutable std::optional<Evidence> table_;  // Of all columns of numbers; gathered when first needed.
};

}  // namespace tune
