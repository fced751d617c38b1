// A private temporary folder.
#include "base/scratch_folder.hpp"

#include <fmt/core.h>

#include <random>

namespace tune {

ScratchFolder::ScratchFolder() {
  std::random_device random;
  const char* base = std::getenv("TMPDIR");
  path_ = std::filesystem::absolute(base != nullptr && *base != '\0' ? base : "/tmp") /
          fmt::format("truetune-{:08x}{:08x}{:08x}", random(), random(), random());
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace tune
