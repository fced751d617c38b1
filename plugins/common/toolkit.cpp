// Opens a vendor's library for the variants that need it.
#include "plugins/common/toolkit.hpp"

#include "base/cuda_toolkit.hpp"
#include "base/error.hpp"

namespace common {
namespace {

tune::SharedLibrary open_vendor_library(const std::filesystem::path& path) {
  try {
    return tune::SharedLibrary(path);
  } catch (const tune::InputError& error) {
    throw tune::Invalid(error.what());
  }
}

}  // namespace

std::optional<std::filesystem::path> library_for_variants(const tune::Stage& stage,
                                                          const std::string& file_name) {
  auto path = tune::find_toolkit_library(file_name);
  if (!path && stage.compute_capability() > 0)
    stage.note(fmt::format("the variants that need {} are left out: load that CUDA module, or set CUDA_HOME",
                           file_name));
  return path;
}

void note_missing_header(const tune::Stage& stage, const std::string& header) {
  if (stage.compute_capability() > 0)
    stage.note(
        fmt::format("the variants that need {} are left out: build with a toolkit that has it", header));
}

VendorLibrary::VendorLibrary(const std::filesystem::path& path) : library_(open_vendor_library(path)) {}

void VendorLibrary::throw_missing(const char* name) {
  throw tune::Invalid(fmt::format("the CUDA Toolkit's library has no {}", name));
}

void VendorLibrary::throw_failed(const char* name, int status) {
  throw tune::Invalid(fmt::format("{} failed with status {}", name, status));
}

}  // namespace common
