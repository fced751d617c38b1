// The CUDA Toolkit's large libraries are opened when they are needed, so that a plugin loads without them.
#pragma once

#include <tune/stage.hpp>

#include <filesystem>
#include <optional>

namespace common {

// Looks under CUDA_HOME and CUDA_PATH, on LD_LIBRARY_PATH, beside the CUDA runtime and in the usual places.
std::optional<std::filesystem::path> find_toolkit_library(const std::string& file_name);

// The same, with a note if a GPU is there and the library is not.
std::optional<std::filesystem::path> library_for_variants(const tune::Stage& stage,
                                                          const std::string& file_name);

// Never closed. Throws tune::Invalid.
class OpenedLibrary {
 public:
  explicit OpenedLibrary(const std::filesystem::path& path);

  [[nodiscard]] void* symbol(const char* name) const;

  // For functions that return 0 on success. The arguments' types must be exactly the prototype's.
  template <class... Arguments>
  [[nodiscard]] auto function(const char* name) const {
    return [name, address = reinterpret_cast<int (*)(Arguments...)>(symbol(name))](Arguments... arguments) {
      if (const int status = address(arguments...); status != 0)
        throw tune::Invalid(std::string(name) + " failed with status " + std::to_string(status));
    };
  }
  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    function<Arguments...>(name)(arguments...);
  }

 private:
  void* handle_;
};

// A library with its handle. Keep one for the process, whose end frees it.
struct LibraryContext {
  OpenedLibrary library;
  void* handle = nullptr;

  LibraryContext(const std::filesystem::path& path, const char* create) : library(path) {
    library.call(create, &handle);
  }
};

}  // namespace common
