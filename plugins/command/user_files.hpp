// Lends a worker the user's files that launches write to, and gives them back however that worker ends.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "base/process.hpp"
#include "plugins/command/recovery.hpp"

namespace command {

struct RestoredInput {
  std::filesystem::path path;
  std::filesystem::path log;  // Of what it held; empty if that is not kept.
};

// Every change goes into a journal first. A guard process, which a signal to tune or its workers does not
// reach, undoes the journal when this object and all programs are gone. All methods throw tune::InputError.
class UserFiles {
 public:
  // Waits until the guard of the worker before has finished.
  UserFiles(const std::filesystem::path& folder, const std::filesystem::path& workspace, Notify notify);
  UserFiles(const UserFiles&) = delete;
  UserFiles& operator=(const UserFiles&) = delete;
  ~UserFiles();

  // The guard waits as long as any process holds this.
  [[nodiscard]] int guard_lifeline() const { return lifeline_.get(); }

  // Leaves no file at `path`. The first time, a file that is there is moved aside until the end.
  void clear(const std::filesystem::path& path);

  // These two are for a folder that a launch created, and leave it alone unless it is empty.
  void remove_at_end(const std::filesystem::path& folder);
  void clear_folder(const std::filesystem::path& path);

  // Moves the files aside while `body` runs. Returns those that it made anew; they stay as it made them, and
  // what they held goes into a private log.
  std::set<std::filesystem::path> without(const std::set<std::filesystem::path>& paths,
                                          const std::function<void()>& body);

  // Keeps a copy, unless there is no room for one. Of a symbolic link it keeps only the link. Call it before
  // the first launch.
  void protect_input(const std::filesystem::path& path);
  // Returns those that had changed. One without a copy that has changed is an error.
  std::vector<RestoredInput> restore_inputs();

  // While `body` runs, `path` reads as `contents`. Those bytes are never stored under that name.
  void with_contents(const std::filesystem::path& path, std::string_view contents,
                     const std::function<void()>& body);

 private:
  JournalEntry move_aside(const std::filesystem::path& path, const char* suffix);

  std::filesystem::path journal_;
  Notify notify_;
  tune::Descriptor lock_;
  tune::Descriptor lifeline_;
  std::unique_ptr<tune::Process> guard_;
  std::map<std::filesystem::path, JournalEntry> cleared_;
  std::set<std::filesystem::path> cleared_folders_;
  std::vector<JournalEntry> copied_inputs_;
  std::map<std::filesystem::path, std::string> uncopied_inputs_;  // With their stamps.
};

// Throws tune::InputError if nothing more can be written to the folder. A program that ignores its write
// errors leaves an output that is cut short, and two such outputs can be equal.
void require_room(const std::filesystem::path& folder);

}  // namespace command
