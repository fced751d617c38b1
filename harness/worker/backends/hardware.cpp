// Describes the host from /proc and /sys.
#include "harness/worker/backends/hardware.hpp"

#include <tune/cores.hpp>

#include <filesystem>
#include <fstream>

#include "base/text.hpp"

namespace tune {
namespace {

// The rest of the first line of `file` that starts with `key`, without the separator.
std::string field_in_file(const std::filesystem::path& file, std::string_view key) {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    if (!line.starts_with(key)) continue;
    const std::size_t start = std::min(line.find_first_not_of(" \t:", key.size()), line.size());
    return std::string(trim(std::string_view(line).substr(start)));
  }
  return {};
}

std::uint64_t leading_number(const std::string& text) {
  return std::strtoull(text.c_str(), nullptr, 10);
}

}  // namespace

std::uint64_t free_host_bytes() {
  std::uint64_t available = leading_number(field_in_file("/proc/meminfo", "MemAvailable")) << 10;
  for (std::filesystem::path group = field_in_file("/proc/self/cgroup", "0::");;
       group = group.parent_path()) {
    const std::filesystem::path folder = "/sys/fs/cgroup" / group.relative_path();
    const std::uint64_t limit =
        leading_number(field_in_file(folder / "memory.max", ""));  // "max" reads as 0.
    const std::uint64_t used = leading_number(field_in_file(folder / "memory.stat", "anon "));
    if (limit > 0) available = std::min(available, limit - std::min(limit, used));
    if (!group.has_relative_path()) return available;
  }
}

Cpu probe_cpu() {
  Cpu cpu;
  cpu.name = field_in_file("/proc/cpuinfo", "model name");
  if (cpu.name.empty()) cpu.name = "CPU";
  cpu.cores = usable_cores();
  cpu.memory_bytes = leading_number(field_in_file("/proc/meminfo", "MemTotal")) << 10;
  return cpu;
}

}  // namespace tune
