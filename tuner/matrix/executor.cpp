// What both executors need.
#include "tuner/matrix/executor.hpp"

#include <fmt/core.h>

#include "base/files.hpp"
#include "base/units.hpp"
#include "results/store/run_file.hpp"

namespace tune {

std::string read_if_there(const std::filesystem::path& path) {
  std::error_code unreadable;
  return exists(path, unreadable) ? read_file(path, max_run_bytes) : "";
}

std::string overdue_text(const Machine& machine) {
  return fmt::format("it was given up after the machine's wait of {}", format_ms(1000 * machine.wait_s));
}

}  // namespace tune
