// The error that a user can mend: bad usage or bad input, exit status 2.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace tune {

class InputError : public std::runtime_error {
 public:
  template <class... Arguments>
  explicit InputError(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

inline bool is_input_error(const std::exception& error) {
  return dynamic_cast<const InputError*>(&error) != nullptr;
}

}  // namespace tune
