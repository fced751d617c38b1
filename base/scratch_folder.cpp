// A private temporary folder.
#include "base/scratch_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <random>

#include "base/files.hpp"

namespace tune {

ScratchFolder::ScratchFolder() {
  std::random_device random;
  const char* base = std::getenv("TMPDIR");
  path_ = std::filesystem::absolute(base != nullptr && *base != '\0' ? base : "/tmp") /
          fmt::format("truetune-{:08x}{:08x}{:08x}", random(), random(), random());
}

ScratchFolder::~ScratchFolder() {
  const Descriptor folder(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder) return;
  flock(folder.get(), LOCK_EX);
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace tune
