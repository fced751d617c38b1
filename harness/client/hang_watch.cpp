// Reads from /proc whether this process's descendants are at work.
#include "harness/client/hang_watch.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <vector>

#include "base/text.hpp"

namespace tune {
namespace {

constexpr double least_idle_limit_s = 10;
constexpr double idle_timeouts = 4;
constexpr double least_busy_limit_s = 600;
constexpr double busy_timeouts = 120;
// Most stages have ended by then, and never pay for a look at /proc.
constexpr double first_look_s = 1;
// Of one core. A loop that sleeps and polls takes less, and reading from a slow disk takes more.
constexpr double least_working_share = 0.005;

struct ProcessUse {
  long pid = 0;
  double cpu_s = 0;  // With that of the children that have ended.
  bool waits_for_disk = false;
};

// The format is that of /proc/PID/stat in proc(5).
std::multimap<long, ProcessUse> processes_by_parent() {
  constexpr std::size_t first_time_field = 11;  // After the name: utime, stime, cutime, cstime.
  constexpr std::size_t time_fields = 4;
  const auto ticks_per_s = static_cast<double>(sysconf(_SC_CLK_TCK));
  std::multimap<long, ProcessUse> all;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", unreadable)) {
    if (entry.path().filename().string().find_first_not_of("0123456789") != std::string::npos) continue;
    std::string line;
    std::getline(std::ifstream(entry.path() / "stat"), line);
    const std::vector<std::string> fields = split_list(line.substr(line.rfind(')') + 1), " ");
    if (fields.size() < first_time_field + time_fields) continue;
    ProcessUse use{.pid = std::stol(line), .waits_for_disk = fields[0] == "D"};
    for (std::size_t i = 0; i < time_fields; ++i)
      use.cpu_s += std::stod(fields[first_time_field + i]) / ticks_per_s;
    all.emplace(std::stol(fields[1]), use);
  }
  return all;
}

ProcessUse use_of_descendants(long ancestor) {
  std::multimap<long, ProcessUse> all = processes_by_parent();
  ProcessUse total;
  std::vector<long> parents{ancestor};
  while (!parents.empty()) {
    const auto child = all.extract(parents.back());
    if (!child) {
      parents.pop_back();
      continue;
    }
    total.cpu_s += child.mapped().cpu_s;
    total.waits_for_disk = total.waits_for_disk || child.mapped().waits_for_disk;
    parents.push_back(child.mapped().pid);
  }
  return total;
}

}  // namespace

double cpu_s_of_descendants(long ancestor) {
  return use_of_descendants(ancestor).cpu_s;
}

HangWatch::HangWatch(double timeout_s)
    : idle_limit_s_(std::max(least_idle_limit_s, idle_timeouts * timeout_s)),
      busy_limit_s_(std::max(least_busy_limit_s, busy_timeouts * timeout_s)) {}

std::optional<std::string> HangWatch::look(double elapsed_s) {
  if (elapsed_s > busy_limit_s_)
    return fmt::format(
        "it seems to hang, since it has not ended in {:.0f} s; a longer --timeout gives it more time",
        busy_limit_s_);
  const double window_s = elapsed_s - window_start_s_;
  if (window_s < (cpu_at_window_start_s_ ? idle_limit_s_ : first_look_s)) return std::nullopt;
  const ProcessUse use = use_of_descendants(getpid());
  // The sum falls when a worker ends, and then says nothing.
  const double worked_s = use.cpu_s - cpu_at_window_start_s_.value_or(0);
  const bool is_idle = worked_s >= 0 && worked_s < least_working_share * window_s && !use.waits_for_disk;
  if (cpu_at_window_start_s_ && is_idle)
    return fmt::format(
        "it seems to hang, since it has done no work for {:.0f} s; a longer --timeout gives it more time",
        idle_limit_s_);
  window_start_s_ = elapsed_s;
  cpu_at_window_start_s_ = use.cpu_s;
  return std::nullopt;
}

}  // namespace tune
