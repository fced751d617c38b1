// What has been done to the user's files, written down beforehand so that another process can undo it.
//
// A journal is a folder with the list of entries, the copies that they name, and a file to lock.
#pragma once

#include <filesystem>
#include <functional>

namespace command {

inline constexpr const char* journal_lock_name = "lock";

struct JournalEntry {
  enum class Kind : char {
    absent = 'n',  // There was no such file.
    moved = 'm',   // The file was renamed to `kept`.
    copied = 'c',  // `kept` is a copy of it, with its time.
    link = 'l',    // It was a symbolic link, whose text is `kept`.
    folder = 'f'   // There was no such folder. It is removed only if it is empty.
  };

  Kind kind = Kind::absent;
  std::filesystem::path path;
  std::filesystem::path kept;
};

// Called just before an entry is undone, while its path still holds what will be replaced or removed.
using BeforeUndo = std::function<void(const JournalEntry&)>;

// These throw tune::InputError.
void add_to_journal(const std::filesystem::path& journal, const JournalEntry& entry);

// Brings the path back to what it was, and says whether that took a change. It does no harm before the
// entry's own step has been taken, or a second time.
bool undo(const JournalEntry& entry, const BeforeUndo& before = {});

// Undoes every entry, the last first, and deletes the journal. Entries that fail stay in it.
void undo_journal(const std::filesystem::path& journal, const BeforeUndo& before);

// A change of an input may be an edit of the user's, so it goes into a private log before it is undone.
// Returns that log, or nothing for another kind of entry or a file of over 16 MiB.
std::filesystem::path log_changed_input(const JournalEntry& entry);

}  // namespace command
