// A private temporary folder that goes with this object.
#pragma once

#include <filesystem>

namespace tune {

class ScratchFolder {
 public:
  // Only picks a name that cannot be guessed, so that a run that needs no folder leaves none if it is killed.
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  // Waits for any process that still holds a lock on the folder.
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace tune
