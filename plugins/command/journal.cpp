// An entry is its kind's letter and its two paths, each ended by a zero byte.
#include "plugins/command/journal.hpp"

#include <fstream>
#include <ranges>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/private_files.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t max_kept_change_bytes = 16 << 20;

bool restore_copy(const JournalEntry& entry) {
  const fs::file_time_type time = fs::last_write_time(entry.kept);
  std::error_code missing;
  const std::uintmax_t size = fs::file_size(entry.path, missing);
  if (!missing && size == fs::file_size(entry.kept) && fs::last_write_time(entry.path) == time) return false;
  // The change may be an edit of the user's.
  if (!missing && size <= max_kept_change_bytes) tune::write_private_log(tune::read_file(entry.path, size));
  tune::write_file_atomically(entry.path, tune::read_file(entry.kept, UINT64_MAX), {.is_private = true});
  fs::permissions(entry.path, fs::status(entry.kept).permissions());
  fs::last_write_time(entry.path, time);
  return true;
}

}  // namespace

void add_to_journal(const fs::path& journal, const JournalEntry& entry) {
  tune::append_to_file(
      journal, static_cast<char>(entry.kind) + entry.path.string() + '\0' + entry.kept.string() + '\0');
}

bool undo(const JournalEntry& entry) try {
  if (entry.kind == JournalEntry::Kind::copied) return restore_copy(entry);
  if (entry.kind == JournalEntry::Kind::absent) return fs::remove(entry.path);
  if (!fs::exists(fs::symlink_status(entry.kept))) return false;
  fs::rename(entry.kept, entry.path);
  return true;
} catch (const fs::filesystem_error& error) {
  throw tune::InputError("cannot restore {}: {}", entry.path.string(), error.code().message());
}

void undo_journal(const fs::path& journal) {
  std::vector<JournalEntry> entries;
  std::ifstream file(journal);
  // An entry that was cut short ends at the end of the file, and its step was never taken.
  for (std::string path, kept;
       std::getline(file, path, '\0') && std::getline(file, kept, '\0') && !file.eof();)
    entries.push_back(
        {.kind = static_cast<JournalEntry::Kind>(path.at(0)), .path = path.substr(1), .kept = kept});
  for (const JournalEntry& entry : entries | std::views::reverse) {
    try {
      undo(entry);
    } catch (const tune::InputError&) {
      continue;  // One file that cannot be restored must not cost the others.
    }
  }
  fs::remove(journal);
}

}  // namespace command
