// Moves outputs aside and restores inputs, under a guard.
#include "plugins/command/user_files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.hpp"
#include "plugins/command/program.hpp"
#include "plugins/command/supervisor/protocol.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;
using tune::InputError;

constexpr std::uintmax_t max_copied_bytes = 1 << 30;
constexpr std::size_t room_probe_bytes = 16 << 10;
constexpr double guard_exit_s = 60;

bool is_there(const fs::path& path) {
  return fs::exists(fs::symlink_status(path));
}

}  // namespace

UserFiles::UserFiles(const fs::path& workspace)
    : workspace_(workspace), lock_(open(workspace.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  flock(lock_.get(), LOCK_EX);
  // In case the last guard was killed too.
  undo_journal(workspace_ / "journal");
  tune::Pipe lifeline;
  guard_ = std::make_unique<tune::Process>(
      Words{supervisor_path(), "guard", workspace_ / "journal"},
      std::map<int, int>{{lifeline_descriptor, lifeline.read_end.get()}, {held_descriptor, lock_.get()}});
  lifeline_ = std::move(lifeline.write_end);
}

UserFiles::~UserFiles() {
  lifeline_ = {};
  guard_->wait(guard_exit_s);
}

JournalEntry UserFiles::move_aside(const fs::path& path, const char* suffix) {
  JournalEntry entry{.kind = JournalEntry::Kind::moved, .path = path};
  entry.kept = path.parent_path() / fmt::format(".{}.{}", path.filename().string(), suffix);
  // A run that was killed along with its guard left the user's file there.
  if (is_there(entry.kept) && !fs::exists(path)) undo(entry);
  while (is_there(entry.kept)) entry.kept += "~";
  if (!is_there(path)) entry.kind = JournalEntry::Kind::absent;
  add_to_journal(workspace_ / "journal", entry);
  if (entry.kind == JournalEntry::Kind::moved && rename(path.c_str(), entry.kept.c_str()) != 0)
    throw InputError("cannot move {} aside: {}", path.string(), tune::system_error_text());
  return entry;
}

void UserFiles::clear(const fs::path& path) {
  if (fs::exists(path) && !fs::is_regular_file(path))
    throw InputError("the output {} is not a plain file", path.string());
  if (cleared_.contains(path)) {
    if (std::error_code error; !fs::remove(path, error) && error)
      throw InputError("cannot remove {}: {}", path.string(), error.message());
  } else {
    cleared_[path] = move_aside(path, "truetune-kept");
  }
}

void UserFiles::protect_input(const fs::path& path) {
  const JournalEntry entry{.kind = JournalEntry::Kind::copied,
                           .path = path,
                           .kept = workspace_ / ("input-" + tune::hash_bytes(path.string()))};
  const std::uintmax_t size = fs::file_size(path);
  const bool fits = size <= max_copied_bytes && size <= fs::space(workspace_).available / 4;
  if (!fs::exists(entry.kept) && fits) {
    // Only a whole copy may get the name.
    const fs::path partial = workspace_ / "input.partial";
    fs::remove(partial);
    fs::copy_file(path, partial);
    fs::last_write_time(partial, fs::last_write_time(path));
    fs::rename(partial, entry.kept);
  }
  if (!fs::exists(entry.kept)) {
    uncopied_inputs_[path] = tune::file_stamp(path);
    return;
  }
  add_to_journal(workspace_ / "journal", entry);
  copied_inputs_.push_back(entry);
}

std::vector<fs::path> UserFiles::restore_inputs() {
  for (const auto& [path, stamp] : uncopied_inputs_) {
    if (tune::file_stamp(path) == stamp) continue;
    throw InputError(
        "the input {} has changed during the run, and was too large to keep a copy of; let the program work "
        "on a copy in {{dir}}",
        path.string());
  }
  std::vector<fs::path> changed;
  for (const JournalEntry& entry : copied_inputs_) {
    if (undo(entry)) changed.push_back(entry.path);
  }
  return changed;
}

// The name becomes a link to a memory file, which goes with this process.
void UserFiles::with_contents(const fs::path& path, std::string_view contents,
                              const std::function<void()>& body) {
  const tune::Descriptor memory(memfd_create("output", MFD_CLOEXEC));
  if (!memory || !tune::write_all(memory.get(), contents))
    throw InputError("cannot create a memory file: {}", tune::system_error_text());
  const JournalEntry entry = move_aside(path, "truetune-tested");
  fs::create_symlink(fmt::format("/proc/{}/fd/{}", getpid(), memory.get()), path);
  body();
  undo(entry);
}

void require_room(const fs::path& folder) {
  static const std::string filler(room_probe_bytes, 'x');
  const fs::path name = folder / fmt::format(".truetune-{}.probe", getpid());
  const tune::Descriptor file(open(name.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (file) unlink(name.c_str());
  if ((file && tune::write_all(file.get(), filler)) || (errno != ENOSPC && errno != EDQUOT)) return;
  throw InputError(
      "the disk of {} is full ({}), so an output may be cut short; make room, or set TMPDIR to a larger disk",
      folder.string(), tune::system_error_text());
}

}  // namespace command
