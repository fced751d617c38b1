// Loads compiled code and launches its kernels through the CUDA driver, in the worker's context.
#pragma once

#include "plugins/kernel/compiler.hpp"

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
    void* function = nullptr;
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

  std::shared_ptr<void> module_;
  std::vector<std::array<std::byte, 8>> slots_;  // Each argument's value or address.
  std::vector<Copy> copies_;
  std::vector<Loaded> kernels_;
};

}  // namespace kernel
