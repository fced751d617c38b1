// Finds descendants in /proc.
#include "plugins/command/supervisor/process_tree.hpp"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <thread>

#include "base/stopwatch.hpp"

namespace command {
namespace {

// A process that is stuck in a driver, or belongs to another user, cannot be waited for.
constexpr double longest_kill_s = 10;

pid_t parent_of(pid_t pid) {
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), line, '\0');
  // The name before these may hold spaces and brackets.
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  char state = 0;
  pid_t parent = 0;
  fields >> state >> parent;
  return parent;
}

std::uint64_t resident_bytes(pid_t pid) {
  std::uint64_t virtual_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream(fmt::format("/proc/{}/statm", pid)) >> virtual_pages >> resident_pages;
  return resident_pages * static_cast<std::uint64_t>(getpagesize());
}

// Each page is divided among the processes that share it. The kernel walks the page tables for this.
std::uint64_t proportional_bytes(pid_t pid) {
  std::ifstream file(fmt::format("/proc/{}/smaps_rollup", pid));
  for (std::string word; file >> word;) {
    std::uint64_t kibibytes = 0;
    if (word == "Pss:" && file >> kibibytes) return kibibytes << 10;
  }
  return resident_bytes(pid);
}

}  // namespace

std::vector<pid_t> ProcessTree::members() {
  std::map<pid_t, bool> now;
  std::map<pid_t, pid_t> new_parents;
  std::error_code gone;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", gone)) {
    const auto pid = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    if (pid <= 0) continue;
    const auto known = is_member_.find(pid);
    now[pid] = known != is_member_.end() && known->second;
    if (known == is_member_.end()) new_parents[pid] = parent_of(pid);
  }
  for (bool grew = true; grew;) {
    grew = false;
    for (const auto& [pid, parent] : new_parents) {
      const bool is_below = parent == getpid() || (now.contains(parent) && now.at(parent));
      grew = grew || (is_below && !now[pid]);
      now[pid] = is_below;
    }
  }
  is_member_ = std::move(now);
  std::vector<pid_t> found;
  for (const auto& [pid, is_member] : is_member_) {
    if (is_member) found.push_back(pid);
  }
  return found;
}

std::uint64_t ProcessTree::sample_bytes(std::uint64_t known_peak_bytes) {
  const std::vector<pid_t> all = members();
  if (all.size() < 2) return 0;
  std::uint64_t bound = 0;
  for (const pid_t pid : all) bound += resident_bytes(pid);
  if (bound <= known_peak_bytes + known_peak_bytes / 100) return 0;
  std::uint64_t bytes = 0;
  for (const pid_t pid : all) bytes += proportional_bytes(pid);
  return bytes;
}

void ProcessTree::kill_all() {
  for (const tune::Stopwatch watch; watch.seconds() < longest_kill_s;) {
    const pid_t ended = waitpid(-1, nullptr, WNOHANG);
    if (ended < 0) return;
    if (ended > 0) continue;
    is_member_.clear();
    for (const pid_t pid : members()) kill(pid, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace command
