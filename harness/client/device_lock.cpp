// Keeps two tuners from timing on one GPU, or building in one folder, at once.
#include "harness/client/device_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <thread>

#include "base/error.hpp"
#include "base/private_files.hpp"
#include "harness/client/interrupt.hpp"

namespace tune {
namespace {

void wait_for_lock(const Descriptor& file, const std::function<void()>& waiting) {
  for (bool told = false; flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; told = true) {
    if (!told) waiting();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    throw_if_interrupted();
  }
}

}  // namespace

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
  wait_for_lock(file, waiting);
  return file;
}

std::vector<Descriptor> lock_folders(std::vector<std::string> folders,
                                     const std::function<void(const std::string&)>& waiting) {
  // Everyone locks in one order, so nobody waits in a circle.
  std::ranges::sort(folders);
  std::vector<Descriptor> locks;
  for (const std::string& folder : folders) {
    const auto tell = [&] { waiting("waiting for another tune to finish in " + folder); };
    // A lock on the folder holds for all users of this host. NFS does not pass that kind on, so one on a file
    // in the home folder holds for this user on a cluster's other hosts.
    const std::filesystem::path file = private_folder("locks") / hash_bytes(folder);
    wait_for_lock(locks.emplace_back(open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)), tell);
    wait_for_lock(locks.emplace_back(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)), tell);
  }
  return locks;
}

}  // namespace tune
