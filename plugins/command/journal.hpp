// What has been done to the user's files, written down beforehand so that another process can undo it.
#pragma once

#include <filesystem>

namespace command {

struct JournalEntry {
  enum class Kind : char {
    absent = 'n',  // There was no such file.
    moved = 'm',   // The file was renamed to `kept`.
    copied = 'c'   // `kept` is a copy of it, with its time.
  };

  Kind kind = Kind::absent;
  std::filesystem::path path;
  std::filesystem::path kept;
};

// These throw tune::InputError.
void add_to_journal(const std::filesystem::path& journal, const JournalEntry& entry);

// Brings the path back to what it was, and says whether that took a change. It does no harm before the
// entry's own step has been taken, or a second time.
bool undo(const JournalEntry& entry);

// Undoes every entry, the last first, and deletes the journal.
void undo_journal(const std::filesystem::path& journal);

}  // namespace command
