// Loads compiled code and launches its kernels through the CUDA driver, in the worker's context.
#pragma once

#include "plugins/kernel/compiler.hpp"

// What cuda.h's handles point to. A build without the toolkit has no such header.
struct CUmod_st;   // NOLINT(readability-identifier-naming)
struct CUfunc_st;  // NOLINT(readability-identifier-naming)

namespace kernel {

struct Place {
  void* data = nullptr;
  std::size_t bytes = 0;
};

class Launcher {
 public:
  // `places` has one for each argument. Everything here throws StageError.
  Launcher(const Spec& spec, const Program& program, const Compiler& compiler, const Compiled& compiled,
           const Json& values, const std::vector<Place>& places);

  // `step` hears each kernel's name, if there are several.
  void launch(void* stream, const std::function<void(const char*)>& step);

 private:
  struct Loaded {
    std::string name;
    CUfunc_st* function = nullptr;
    std::array<unsigned, 3> grid{};
    std::array<unsigned, 3> block{};
    unsigned shared_bytes = 0;
    std::vector<void*> arguments;
  };
  struct Copy {
    std::uint64_t to = 0;
    Place from;
  };

  void load(const Spec& spec, const Call& call, const std::string& linker_name, const Json& values);
  void add_copy(const Argument& argument, const std::string& linker_name, Place from);

  std::shared_ptr<CUmod_st> module_;
  std::vector<std::array<std::byte, 8>> slots_;  // Each argument's value or address.
  std::vector<Copy> copies_;
  std::vector<Loaded> kernels_;
};

}  // namespace kernel
