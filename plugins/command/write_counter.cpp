// Reads inotify's events.
#include "plugins/command/write_counter.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace command {

WriteCounter::WriteCounter(const std::filesystem::path& folder)
    : events_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  std::filesystem::create_directories(folder);
  // The kernel merges equal events in a row, so the openings must come between the closings.
  inotify_add_watch(events_.get(), folder.c_str(), IN_OPEN | IN_CLOSE_WRITE);
}

int WriteCounter::take_count() {
  int count = 0;
  std::array<char, 4096> buffer{};
  while (true) {
    const ssize_t size = read(events_.get(), buffer.data(), buffer.size());
    if (size <= 0) return count;
    inotify_event event{};
    for (std::size_t at = 0; at < static_cast<std::size_t>(size); at += sizeof(event) + event.len) {
      std::memcpy(&event, buffer.data() + at, sizeof(event));
      if ((event.mask & IN_CLOSE_WRITE) != 0) ++count;
    }
  }
}

}  // namespace command
