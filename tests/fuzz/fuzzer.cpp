// The libFuzzer target. FUZZ_READER picks the reader; its samples are written to FUZZ_CORPUS first.
// Without FUZZ_READER it prints the readers' names.
#include <algorithm>
#include <cstdio>

#include "base/files.hpp"
#include "tests/fuzz/readers.hpp"

namespace {

const tune::test::Reader* chosen = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("FUZZ_READER");
  for (const auto& reader : tune::test::readers()) {
    if (name == nullptr) std::puts(reader.name.c_str());
    if (name != nullptr && reader.name == name) chosen = &reader;
  }
  if (chosen == nullptr) std::exit(name == nullptr ? 0 : 2);
  if (const char* corpus = std::getenv("FUZZ_CORPUS")) {
    for (const std::string& sample : chosen->samples)
      tune::write_file_atomically(std::filesystem::path(corpus) / tune::hash_bytes(sample), sample);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen->accepts({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
