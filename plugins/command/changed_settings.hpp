// Recognises a text, such as a file's name or a record of settings, that only repeats parameter values.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace command {

struct ChangedSetting {
  std::string by_default;
  std::string now;
};

// In how many places `now` has a parameter's new value where `by_default` has the default one. Null if they
// differ in anything else but spaces, or in more places than a record of settings would.
std::optional<int> count_changed_settings(std::string_view now, std::string_view by_default,
                                          const std::vector<ChangedSetting>& changes);

}  // namespace command
