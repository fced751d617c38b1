// A journal's lock is held by its worker and by its guard, so one that can be locked has been abandoned.
#include "plugins/command/recovery.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/error.hpp"
#include "base/private_files.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;

tune::Descriptor open_lock(const fs::path& journal) {
  return tune::Descriptor(open((journal / journal_lock_name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
}

// The last holder deletes the journal, lock and all.
bool is_deleted(const tune::Descriptor& lock, const fs::path& journal) {
  struct stat held{};
  struct stat named{};
  return fstat(lock.get(), &held) != 0 || stat((journal / journal_lock_name).c_str(), &named) != 0 ||
         held.st_ino != named.st_ino;
}

}  // namespace

fs::path journals_of(const fs::path& folder) {
  return tune::private_folder("journals") / tune::hash_bytes(tune::link_target(folder).string());
}

tune::Descriptor lock_journal(const fs::path& journal) {
  while (true) {
    fs::create_directories(journal);
    tune::Descriptor lock = open_lock(journal);
    if (!lock && errno == ENOENT) continue;
    if (!lock) throw tune::InputError("cannot write in {}: {}", journal.string(), tune::system_error_text());
    flock(lock.get(), LOCK_EX);
    if (!is_deleted(lock, journal)) return lock;
  }
}

BeforeUndo keeping_copies(Notify notify) {
  return [notify = std::move(notify)](const JournalEntry& entry) {
    if (entry.kind == JournalEntry::Kind::folder) return;
    std::string text =
        fmt::format("a run was killed before it could restore {}, so that is done now", entry.path.string());
    if (fs::is_regular_file(fs::symlink_status(entry.path))) {
      const fs::path copy = tune::private_folder("recovered") / (tune::hash_file(entry.path).substr(0, 12) +
                                                                 "-" + entry.path.filename().string());
      fs::remove(copy);
      fs::copy_file(entry.path, copy);
      text += "; what it held until now is in " + copy.string();
    }
    notify(text);
  };
}

void recover_files(const fs::path& folder, const Notify& notify) {
  std::error_code none;
  for (const fs::directory_entry& journal : fs::directory_iterator(journals_of(folder), none)) {
    const tune::Descriptor lock = open_lock(journal);
    if (lock && flock(lock.get(), LOCK_EX | LOCK_NB) == 0 && !is_deleted(lock, journal))
      undo_journal(journal, keeping_copies(notify));
  }
}

}  // namespace command
