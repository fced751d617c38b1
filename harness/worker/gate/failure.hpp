// How a trial ends when it does not pass.
#pragma once

#include <stdexcept>

#include "results/records/records.hpp"

namespace tune {

struct Failure : std::runtime_error {
  Failure(Status how, const std::string& reason) : std::runtime_error(reason), status(how) {}

  // For a fault that may have damaged the process, or may still be at work in it.
  static Failure needing_restart(Status how, const std::string& reason) {
    Failure failure(how, reason);
    failure.needs_restart = true;
    return failure;
  }

  void add_context(const std::string& context) {
    std::runtime_error::operator=(std::runtime_error(context + ": " + what()));
  }

  Status status;
  bool needs_restart = false;
  bool broken_check = false;
  std::uint64_t need_bytes = 0;  // For out_of_memory: the least that it would have needed.
};

}  // namespace tune
