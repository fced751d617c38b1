// Finds the time that a program prints, and reads it whole: with its digit groups and its unit.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace command {

// How a program's times have used commas so far: one figure for each way, or none.
struct CommaEvidence {
  std::string grouping;  // As in 1,430.
  std::string decimal;   // As in 1,43.

  bool operator==(const CommaEvidence&) const = default;
};

// The text without each figure that has a unit of time, or is a rate such as 3 GB/s, and without that unit.
std::string without_durations(std::string_view text);

class TimeFinder {
 public:
  // `unit_ms` is for a figure that is printed without a unit. Throws BadInput unless `pattern` is a regular
  // expression with a group.
  TimeFinder(const std::string& pattern, double unit_ms);

  // Null without a match, or if the last has no figure. Throws BadInput for a figure that could mean two
  // things.
  [[nodiscard]] std::optional<double> last_time_ms(std::string_view text, CommaEvidence& commas) const;

  // The matches differ from launch to launch.
  [[nodiscard]] std::string without_times(std::string_view text) const;

 private:
  struct Pattern;
  std::shared_ptr<const Pattern> pattern_;
  double unit_ms_;
};

}  // namespace command
