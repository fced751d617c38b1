// Counts how often the files of one folder are written.
#pragma once

#include "base/files.hpp"

namespace command {

class WriteCounter {
 public:
  // Creates the folder.
  explicit WriteCounter(const std::filesystem::path& folder);

  // The files that were opened to write and closed since the last call. 0 if the kernel refused the watch.
  int take_count();

 private:
  tune::Descriptor events_;
};

}  // namespace command
