// Remembers between runs which files in a program's folders its builds and launches write. Those are no
// sources, and a build's products must look old before the next build.
#pragma once

#include "plugins/command/file_watch.hpp"

namespace command {

struct WrittenFile {
  bool by_build = false;
  bool is_used = false;    // A build or a launch reads it, so it is no mere log.
  std::string first_hash;  // Before we first wrote it; empty if it was no source then.
  std::string last_stamp;  // After we last did.
};

class WrittenFiles {
 public:
  // The record is in the user's private folder, under the config file's folder and name.
  WrittenFiles(const std::filesystem::path& folder, const std::string& name);

  std::map<std::filesystem::path, WrittenFile>& files() { return files_; }
  [[nodiscard]] const std::map<std::filesystem::path, WrittenFile>& files() const { return files_; }

  // Throws tune::InputError.
  void save() const;

 private:
  std::filesystem::path record_;
  std::map<std::filesystem::path, WrittenFile> files_;
};

}  // namespace command
