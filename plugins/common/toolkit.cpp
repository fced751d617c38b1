// Opens a vendor's library for the variants that need it.
#include "plugins/common/toolkit.hpp"

#include "base/error.hpp"

namespace common {
namespace {

tune::SharedLibrary open_vendor_library(tune::ToolkitLibrary library) {
  try {
    return tune::open_toolkit_library(library);
  } catch (const tune::InputError& error) {
    throw tune::Invalid(error.what());
  }
}

}  // namespace

bool has_library_for_variants(const tune::Stage& stage, tune::ToolkitLibrary library) {
  const bool is_installed = !tune::find_toolkit_libraries(library).empty();
  if (!is_installed && stage.compute_capability() > 0)
    stage.note("some variants are left out, since " + tune::describe_missing(library));
  return is_installed;
}

void note_missing_header(const tune::Stage& stage, const std::string& header) {
  if (stage.compute_capability() > 0)
    stage.note(
        fmt::format("the variants that need {} are left out: build with a toolkit that has it", header));
}

VendorLibrary::VendorLibrary(tune::ToolkitLibrary library) : library_(open_vendor_library(library)) {}

void VendorLibrary::throw_missing(const char* name) {
  throw tune::Invalid(fmt::format("the CUDA Toolkit's library has no {}", name));
}

void VendorLibrary::throw_failed(const char* name, int status) {
  throw tune::Invalid(fmt::format("{} failed with status {}", name, status));
}

}  // namespace common
