// A shared library that is opened at run time, and its functions under the types of their own header.
#pragma once

#include <boost/preprocessor/stringize.hpp>

#include <filesystem>
#include <optional>

namespace boost::dll {
class shared_library;  // NOLINT(readability-identifier-naming)
}

namespace tune {

template <class Function>
struct Symbol {
  const char* name;
};

// The symbol of a function that a header declares, without linking it. A macro that renames the function, as
// cuda.h turns cuMemAlloc into cuMemAlloc_v2, is followed.
#define TUNE_SYMBOL(function) (::tune::Symbol<decltype(function)>{BOOST_PP_STRINGIZE(function)})

// It stays loaded until the process ends: unloading OpenMP or CUDA code crashes.
class SharedLibrary {
 public:
  // A name without a folder is looked for by the dynamic linker. Throws InputError, in one line.
  explicit SharedLibrary(const std::filesystem::path& path);
  static std::optional<SharedLibrary> try_open(const std::filesystem::path& path);

  // Null if the library does not have it.
  template <class Function>
  [[nodiscard]] Function* find(Symbol<Function> symbol) const {
    return reinterpret_cast<Function*>(find_address(symbol.name));
  }
  // Throws InputError if it does not.
  template <class Function>
  [[nodiscard]] Function* get(Symbol<Function> symbol) const {
    return reinterpret_cast<Function*>(get_address(symbol.name));
  }

  // The file that was loaded.
  [[nodiscard]] std::filesystem::path location() const;

 private:
  [[nodiscard]] void* find_address(const char* name) const;
  [[nodiscard]] void* get_address(const char* name) const;

  const boost::dll::shared_library* library_;
};

}  // namespace tune
