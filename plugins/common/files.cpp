// Whole files, for plugins.
#include "plugins/common/files.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <tune/stage.hpp>

#include <cstring>
#include <fstream>

namespace common {

std::string read_file(const std::filesystem::path& path, std::uint64_t max_bytes) {
  std::error_code error;
  const std::uintmax_t size = file_size(path, error);
  if (error) throw tune::BadInput(fmt::format("cannot read {}: {}", path.string(), error.message()));
  if (size > max_bytes)
    throw tune::BadInput(
        fmt::format("{} is larger than the limit of {} MiB", path.string(), max_bytes >> 20));
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes)))
    throw tune::BadInput(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  return bytes;
}

void write_file(const std::filesystem::path& path, std::string_view contents) {
  std::error_code error;
  create_directories(path.parent_path(), error);
  const std::string partial = fmt::format("{}.{}.partial", path.string(), getpid());
  const bool written =
      std::ofstream(partial, std::ios::binary).write(contents.data(), std::ssize(contents)).flush().good();
  if (written && rename(partial.c_str(), path.c_str()) == 0) return;
  const std::string cause = error ? error.message() : std::strerror(errno);
  unlink(partial.c_str());
  throw tune::BadInput(fmt::format("cannot write {}: {}", path.string(), cause));
}

std::string telling_line(std::string_view output) {
  output = output.substr(0, output.find_last_not_of(" \t\r\n") + 1);
  std::size_t at = output.size();
  for (const char* word : {"error:", "error :", "error   :", "undefined reference", "Error:"})
    at = std::min(at, output.find(word));
  const std::size_t start = output.substr(0, at).rfind('\n') + 1;
  return std::string(output.substr(start, std::min<std::size_t>(output.find('\n', start) - start, 400)));
}

}  // namespace common
