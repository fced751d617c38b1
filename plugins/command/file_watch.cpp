// Watches folders through inotify.
#include "plugins/command/file_watch.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <deque>
#include <fstream>
#include <thread>

namespace command {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_folders = 2000;
constexpr std::size_t max_entries = 200'000;
constexpr auto idle_watch = std::chrono::milliseconds(150);

// A file that is only mapped or executed shows as closed without a write.
constexpr std::uint32_t reading = IN_ACCESS | IN_CLOSE_NOWRITE;
constexpr std::uint32_t writing = IN_MODIFY | IN_CREATE | IN_MOVED_TO;

bool is_open_somewhere(const fs::path& path) {
  std::error_code gone;
  for (const fs::directory_entry& process : fs::directory_iterator("/proc", gone)) {
    for (fs::directory_iterator file(process.path() / "fd", gone), end; !gone && file != end;
         file.increment(gone)) {
      if (std::error_code closed; fs::read_symlink(file->path(), closed) == path) return true;
    }
  }
  return false;
}

// Another tune may be at work in the same folder. Its files are not the program's.
bool is_run_file(const fs::path& path) {
  constexpr std::string_view opening = R"({"record":"header")";
  std::error_code gone;
  if ((path.extension() != ".jsonl" && path.extension() != ".json") || !fs::is_regular_file(path, gone))
    return false;
  std::string start(opening.size(), '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start == opening;
}

}  // namespace

bool walk_folders(const Paths& roots, const std::function<bool(const fs::directory_entry&)>& visit) {
  std::deque<fs::path> waiting(roots.begin(), roots.end());
  std::size_t entries = 0;
  for (std::size_t folders = 0; !waiting.empty(); ++folders, waiting.pop_front()) {
    if (folders == max_folders) return false;
    std::error_code unreadable;
    for (fs::directory_iterator at(waiting.front(), unreadable), end; !unreadable && at != end;
         at.increment(unreadable)) {
      if (++entries > max_entries) return false;
      if (at->path().filename() == ".git" || roots.contains(at->path())) continue;
      std::error_code gone;
      if (visit(*at) && !at->is_symlink(gone) && at->is_directory(gone)) waiting.push_back(at->path());
    }
  }
  return true;
}

FileWatch::FileWatch(const Paths& roots, fs::path left_out, Events events)
    : events_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)),
      mask_(events == Events::writes ? writing : reading | writing),
      roots_(roots),
      left_out_(std::move(left_out)) {
  FileActivity found;
  add_folders(roots, found);
  first_files_ = std::move(found.written);
}

void FileWatch::add_folders(const Paths& roots, FileActivity& activity) {
  const auto add = [&](const fs::path& folder) {
    const int id =
        folders_.size() < max_folders ? inotify_add_watch(events_.get(), folder.c_str(), mask_) : -1;
    if (id >= 0) folders_[id] = folder;
    if (id >= 0 && seen_folders_.insert(folder).second) activity.created_folders.insert(folder);
    if (id < 0 && errno != ENOENT) is_complete_ = false;
    return id >= 0;
  };
  for (const fs::path& root : roots) add(root);
  const bool saw_all = walk_folders(roots, [&](const fs::directory_entry& entry) {
    std::error_code gone;
    if (!entry.is_symlink(gone) && entry.is_directory(gone))
      return entry.path() != left_out_ && add(entry.path());
    activity.written.insert(entry.path());
    return false;
  });
  is_complete_ = is_complete_ && saw_all;
}

void FileWatch::take_event(const fs::path& path, std::uint32_t mask, FileActivity& activity) {
  if ((mask & writing) != 0 && path.extension() != ".jsonl") activity.has_changes = true;
  if ((mask & IN_ISDIR) != 0) {
    // What was done inside before now was not seen, but all of it is new.
    if ((mask & writing) != 0 && path != left_out_) add_folders({path}, activity);
  } else if ((mask & writing) != 0) {
    activity.written.insert(path);
  } else {
    activity.read.insert(path);
    if (!activity.written.contains(path)) activity.read_first.insert(path);
  }
}

void FileWatch::take_events(FileActivity& activity) {
  std::array<char, 64 << 10> buffer;  // NOLINT(*-member-init): filled by read.
  for (ssize_t count = 0; (count = read(events_.get(), buffer.data(), buffer.size())) > 0;) {
    inotify_event event{};
    for (const char* at = buffer.data(); at < buffer.data() + count; at += sizeof event + event.len) {
      std::memcpy(&event, at, sizeof event);
      if ((event.mask & IN_Q_OVERFLOW) != 0) is_complete_ = false;
      if ((event.mask & IN_IGNORED) != 0) folders_.erase(event.wd);
      if (event.len > 0 && folders_.contains(event.wd))
        take_event(folders_.at(event.wd) / (at + sizeof event), event.mask, activity);
    }
  }
}

FileActivity FileWatch::observe(const std::function<void()>& body) {
  FileActivity earlier;
  const bool was_complete = is_complete_;
  take_events(earlier);
  // Builders may have read so much that events were lost. Only new files and folders matter of those.
  if (was_complete && !is_complete_) {
    is_complete_ = true;
    add_folders(roots_, earlier);
  }
  // What appeared in between is not the body's.
  first_files_.insert(earlier.written.begin(), earlier.written.end());
  body();
  FileActivity activity;
  take_events(activity);
  std::erase_if(activity.written, [](const fs::path& path) { return tune::file_stamp(path).empty(); });
  for (Paths* paths : {&activity.written, &activity.read, &activity.read_first})
    std::erase_if(*paths, is_run_file);
  for (const fs::path& path : activity.written) {
    if (!first_files_.contains(path)) activity.created.insert(path);
  }
  return activity;
}

bool FileWatch::is_used_by_others(const fs::path& path) {
  return is_open_somewhere(path) ||
         observe([] { std::this_thread::sleep_for(idle_watch); }).read.contains(path);
}

}  // namespace command
