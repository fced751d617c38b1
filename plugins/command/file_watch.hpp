// Sees which files in a program's folders are read and written while it runs.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <vector>

#include "base/files.hpp"

namespace command {

using Paths = std::set<std::filesystem::path>;

// The clock that stamps files, and that time() reads, lags by up to a tick.
constexpr auto coarse_clock_lag = std::chrono::milliseconds(10);

// Calls `visit` for each entry below the roots, the shallow ones first, and enters a folder if it returns
// true. It passes over .git, follows no links, and stops after 2,000 folders. False if it had to stop.
bool walk_folders(const Paths& roots,
                  const std::function<bool(const std::filesystem::directory_entry&)>& visit);

struct FileActivity {
  Paths read;
  Paths read_first;  // Before any write, so that what they held beforehand mattered.
  Paths written;
  Paths created;             // Of the written ones, those that were not there when the watch began.
  Paths created_folders;     // Those that the watch had never seen before.
  bool has_changes = false;  // Also if all that was written is gone again. Run files do not count.
};

// The kernel does not say which process it was, so another one's work in the same folders shows up too.
class FileWatch {
 public:
  enum class Events : std::uint8_t { reads_and_writes, writes };

  FileWatch(const Paths& roots, std::filesystem::path left_out, Events events = Events::reads_and_writes);

  // False if some folders are not watched, because there are too many or the kernel refused.
  [[nodiscard]] bool is_complete() const { return is_complete_; }

  FileActivity observe(const std::function<void()>& body);

  // Whether a process has the file open, or reads it within a moment, although no program of ours is running.
  [[nodiscard]] bool is_used_by_others(const std::filesystem::path& path);

 private:
  void add_folders(const Paths& roots, FileActivity& activity);
  void take_events(FileActivity& activity);
  void take_event(const std::filesystem::path& path, std::uint32_t mask, FileActivity& activity);

  tune::Descriptor events_;
  std::uint32_t mask_;
  Paths roots_;
  std::filesystem::path left_out_;
  std::map<int, std::filesystem::path> folders_;
  Paths first_files_;
  Paths seen_folders_;
  bool is_complete_ = true;
};

}  // namespace command
