// Keeps a problem's reference in a memory file of the client's.
#include "harness/worker/gate/reference_store.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "harness/protocol/messages.hpp"

namespace tune {

void store_reference(ConstBytes bytes) {
  if (ftruncate(reference_descriptor, 0) != 0 || lseek(reference_descriptor, 0, SEEK_SET) != 0 ||
      !write_all(reference_descriptor, {reinterpret_cast<const char*>(bytes.data()), bytes.size()})) {
    throw InputError("cannot keep the reference: {}", system_error_text());
  }
}

ConstBytes load_reference() {
  static const ConstBytes mapped = [] {
    struct stat status{};
    const auto size =
        static_cast<std::size_t>(fstat(reference_descriptor, &status) == 0 ? status.st_size : 0);
    void* data =
        mmap(nullptr, std::max<std::size_t>(size, 1), PROT_READ, MAP_SHARED, reference_descriptor, 0);
    if (data == MAP_FAILED) throw InputError("cannot read the reference: {}", system_error_text());
    return ConstBytes(static_cast<const std::byte*>(data), size);
  }();
  return mapped;
}

}  // namespace tune
