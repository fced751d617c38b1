// An entry is its kind's letter and its two paths, each ended by a zero byte.
#include "plugins/command/journal.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/private_files.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;
using Kind = JournalEntry::Kind;

constexpr std::uint64_t max_kept_change_bytes = 16 << 20;
constexpr const char* entries_name = "entries";

std::string text_of(const JournalEntry& entry) {
  return static_cast<char>(entry.kind) + entry.path.string() + '\0' + entry.kept.string() + '\0';
}

std::vector<JournalEntry> read_entries(const fs::path& journal) {
  std::vector<JournalEntry> entries;
  std::ifstream file(journal / entries_name);
  // An entry that was cut short ends at the end of the file, and its step was never taken.
  for (std::string path, kept;
       std::getline(file, path, '\0') && std::getline(file, kept, '\0') && !file.eof();)
    entries.push_back({.kind = static_cast<Kind>(path.at(0)), .path = path.substr(1), .kept = kept});
  return entries;
}

bool equals_copy(const JournalEntry& entry) {
  std::error_code missing;
  const std::uintmax_t size = fs::file_size(entry.path, missing);
  return !missing && size == fs::file_size(entry.kept) &&
         fs::last_write_time(entry.path) == fs::last_write_time(entry.kept);
}

bool has_changed(const JournalEntry& entry) {
  switch (entry.kind) {
    case Kind::absent:
      return fs::exists(fs::symlink_status(entry.path));
    case Kind::moved:
      return fs::exists(fs::symlink_status(entry.kept));
    case Kind::copied:
      return !equals_copy(entry);
    case Kind::link:
      return !fs::is_symlink(entry.path) || fs::read_symlink(entry.path) != entry.kept;
    case Kind::folder:
      return fs::is_directory(fs::symlink_status(entry.path)) && fs::is_empty(entry.path);
  }
  return false;
}

void restore(const JournalEntry& entry) {
  switch (entry.kind) {
    case Kind::absent:
      fs::remove(entry.path);
      break;
    case Kind::moved:
      fs::create_directories(entry.path.parent_path());
      fs::rename(entry.kept, entry.path);
      break;
    case Kind::copied:
      tune::write_file_atomically(entry.path, tune::read_file(entry.kept, UINT64_MAX), {.is_private = true});
      fs::permissions(entry.path, fs::status(entry.kept).permissions());
      fs::last_write_time(entry.path, fs::last_write_time(entry.kept));
      break;
    case Kind::link:
      fs::remove(entry.path);
      fs::create_symlink(entry.kept, entry.path);
      break;
    case Kind::folder:
      rmdir(entry.path.c_str());
      break;
  }
}

// The lock goes last, since whoever makes a new one starts to write beside it.
void remove_journal(const fs::path& journal) {
  std::error_code gone;
  fs::remove(journal / entries_name, gone);
  for (const fs::directory_entry& file : fs::directory_iterator(journal, gone)) {
    if (file.path().filename() != journal_lock_name) fs::remove(file.path(), gone);
  }
  fs::remove(journal / journal_lock_name, gone);
  fs::remove(journal, gone);
}

}  // namespace

void add_to_journal(const fs::path& journal, const JournalEntry& entry) {
  tune::append_to_file(journal / entries_name, text_of(entry));
}

bool undo(const JournalEntry& entry, const BeforeUndo& before) try {
  if (!has_changed(entry)) return false;
  if (before) before(entry);
  restore(entry);
  return true;
} catch (const fs::filesystem_error& error) {
  throw tune::InputError("cannot restore {}: {}", entry.path.string(), error.code().message());
}

void undo_journal(const fs::path& journal, const BeforeUndo& before) {
  std::vector<JournalEntry> entries = read_entries(journal);
  std::ranges::reverse(entries);
  // A folder is empty only once its files are gone.
  std::ranges::stable_partition(entries,
                                [](const JournalEntry& entry) { return entry.kind != Kind::folder; });
  std::string failed;
  for (const JournalEntry& entry : entries) {
    try {
      undo(entry, before);
    } catch (const tune::InputError&) {
      failed.insert(0, text_of(entry));  // One file that cannot be restored must not cost the others.
    }
  }
  if (failed.empty()) {
    remove_journal(journal);
  } else {
    tune::write_file_atomically(journal / entries_name, failed);
  }
}

fs::path log_changed_input(const JournalEntry& entry) {
  if (entry.kind != Kind::copied && entry.kind != Kind::link) return {};
  std::error_code missing;
  const std::uintmax_t size = fs::file_size(entry.path, missing);
  if (missing || size > max_kept_change_bytes) return {};
  return tune::write_private_log(tune::read_file(entry.path, size));
}

}  // namespace command
