// Keeps two tuners from timing on one GPU at once.
#include "harness/client/device_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <thread>

#include "base/error.hpp"
#include "harness/client/interrupt.hpp"

namespace tune {

Descriptor lock_device(const std::string& uuid, const std::function<void()>& waiting) {
  // Not TMPDIR: that is often private to a job, and the lock must be seen by all of them.
  const char* folder = std::getenv("TUNE_LOCK_DIR");
  const std::string path = fmt::format("{}/truetune-{}.lock", folder != nullptr ? folder : "/tmp", uuid);
  // Another user's file in a sticky folder can be opened, but not with O_CREAT.
  constexpr int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW;
  Descriptor file(open(path.c_str(), flags));
  if (!file) file = Descriptor(open(path.c_str(), flags | O_CREAT, 0644));
  if (!file) {
    throw InputError("cannot lock the GPU through {}: {}; set TUNE_LOCK_DIR to a writable folder", path,
                     system_error_text());
  }
  fchmod(file.get(), 0644);
  for (bool told = false; flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; told = true) {
    if (!told) waiting();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    throw_if_interrupted();
  }
  return file;
}

}  // namespace tune
