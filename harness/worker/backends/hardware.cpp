// Describes the host from /proc and /sys.
#include "harness/worker/backends/hardware.hpp"

#include <tune/cores.hpp>

#include <filesystem>
#include <fstream>

#include "base/text.hpp"

namespace tune {
namespace {

// The rest of the first line of `file` that starts with `key`, without the separator.
std::string field(const std::filesystem::path& file, std::string_view key) {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    if (!line.starts_with(key)) continue;
    return std::string(trim(line.substr(std::min(line.find_first_not_of(" \t:", key.size()), line.size()))));
  }
  return {};
}

std::uint64_t number(const std::string& text) {
  return std::strtoull(text.c_str(), nullptr, 10);
}

}  // namespace

std::uint64_t free_host_bytes() {
  std::uint64_t available = number(field("/proc/meminfo", "MemAvailable")) << 10;
  for (std::filesystem::path group = field("/proc/self/cgroup", "0::");; group = group.parent_path()) {
    const std::filesystem::path folder = "/sys/fs/cgroup" / group.relative_path();
    const std::uint64_t limit = number(field(folder / "memory.max", ""));  // "max" reads as 0.
    const std::uint64_t used = number(field(folder / "memory.stat", "anon "));
    if (limit > 0) available = std::min(available, limit - std::min(limit, used));
    if (!group.has_relative_path()) return available;
  }
}

Cpu probe_cpu() {
  Cpu cpu;
  cpu.name = field("/proc/cpuinfo", "model name");
  if (cpu.name.empty()) cpu.name = "CPU";
  cpu.cores = usable_cores();
  cpu.memory_bytes = number(field("/proc/meminfo", "MemTotal")) << 10;
  return cpu;
}

}  // namespace tune
