// Whole files, for plugins.
#include "plugins/common/files.hpp"

#include <fcntl.h>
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

void write_file(const std::filesystem::path& path, std::string_view contents, std::string_view more) {
  std::error_code error;
  if (path.has_parent_path()) create_directories(path.parent_path(), error);
  if (error)
    throw tune::BadInput(
        fmt::format("cannot create the folder {}: {}", path.parent_path().string(), error.message()));
  const std::string partial = fmt::format("{}.{}.partial", path.string(), getpid());
  const auto write_to = [&](const std::string& name) {
    return std::ofstream(name, std::ios::binary)
        .write(contents.data(), std::ssize(contents))
        .write(more.data(), std::ssize(more))
        .flush()
        .good();
  };
  // Where the file system allows it, the file has no name until it is whole, so that a killed process leaves
  // nothing.
  const int unnamed = open(path.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  const std::string handle = fmt::format("/proc/self/fd/{}", unnamed);
  const bool linked = unnamed >= 0 && write_to(handle) &&
                      linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, partial.c_str(), AT_SYMLINK_FOLLOW) == 0;
  if (unnamed >= 0) close(unnamed);
  if ((linked || write_to(partial)) && rename(partial.c_str(), path.c_str()) == 0) return;
  const std::string cause = std::strerror(errno);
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
