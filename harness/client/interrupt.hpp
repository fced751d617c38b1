// Turns Ctrl-C and SIGTERM into an exception at the next wait.
#pragma once

#include <exception>

namespace tune {

struct Interrupted : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

// Also makes a closed pipe and a file-size limit plain write errors.
void catch_signals();
void throw_if_interrupted();

}  // namespace tune
