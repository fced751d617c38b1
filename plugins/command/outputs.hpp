// Compares what programs write, and finds the time that they print.
#pragma once

#include <tune/check.hpp>

#include <memory>
#include <optional>

namespace command {

// Throws Wrong, which names the line. With a tolerance, numbers need only be near, and any white space is as
// good as another.
void require_same(const std::string& name, std::string_view got, std::string_view expected,
                  const std::optional<tune::Tolerance>& tolerance);

// Every digit changed, or every byte if there is no digit, so that any check should refuse it.
std::string corrupted(std::string text);

class TimeFinder {
 public:
  // Throws BadInput unless `pattern` is a regular expression with a group.
  explicit TimeFinder(const std::string& pattern);

  // Removes the matches from `text`, since they differ from run to run, and returns the last one's figure.
  std::optional<double> take_from(std::string& text) const;

 private:
  struct Pattern;
  std::shared_ptr<const Pattern> pattern_;
};

}  // namespace command
