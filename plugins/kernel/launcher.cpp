// Launches kernels through the CUDA driver. The prototypes are those of cuda.h.
#include "plugins/kernel/launcher.hpp"

#include <dlfcn.h>

#include "plugins/kernel/arguments.hpp"

namespace kernel {
namespace {

constexpr int driver_out_of_memory = 2;
constexpr int max_dynamic_shared_bytes = 8;  // The attribute's number.
constexpr unsigned shared_bytes_without_asking = 48 << 10;

// Null if this driver is too old to have it.
template <class Function>
Function* driver(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw tune::BadInput("the NVIDIA driver's libcuda.so.1 cannot be opened");
  return reinterpret_cast<Function*>(dlsym(library, name));
}

void require_success(int status, std::string_view what) {
  if (status == 0) return;
  const char* name = "an unknown error";
  driver<int(int, const char**)>("cuGetErrorName")(status, &name);
  throw tune::StageError(
      status == driver_out_of_memory ? TUNE_OUT_OF_MEMORY : TUNE_INVALID,
      fmt::format("CUDA refused {}: {}", what, name != nullptr ? name : "an unknown error"));
}

// What an expression cannot give for this configuration, it may for the next.
unsigned count_for(const Python& expression, const Json& values, std::int64_t least) {
  try {
    return static_cast<unsigned>(std::min<std::int64_t>(expression.count(values, least), UINT32_MAX));
  } catch (const tune::BadInput& error) {
    throw tune::Invalid(error.what());
  }
}

std::array<unsigned, 3> extents(const std::vector<Python>& expressions, const Json& values) {
  std::array<unsigned, 3> all{1, 1, 1};
  for (std::size_t i = 0; i < expressions.size(); ++i) all.at(i) = count_for(expressions[i], values, 1);
  return all;
}

// The driver would read whatever lies behind too few or too small arguments. It can tell from CUDA 12.4 on.
void require_signature(void* function, const std::string& name, const Spec& spec, const Call& call) {
  auto* describe = driver<int(void*, std::size_t, std::size_t*, std::size_t*)>("cuFuncGetParamInfo");
  if (describe == nullptr) return;
  std::vector<std::size_t> sizes;
  for (std::size_t offset = 0, size = 0; describe(function, sizes.size(), &offset, &size) == 0;)
    sizes.push_back(size);
  if (sizes.size() != call.arguments.size())
    throw tune::Invalid(
        fmt::format("{} takes {} arguments, but is given {}", name, sizes.size(), call.arguments.size()));
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const Argument& argument = spec.arguments[call.arguments[i]];
    const std::size_t given = argument.access == Access::value ? argument.type->bytes : sizeof(void*);
    if (given != sizes[i])
      throw tune::Invalid(fmt::format("argument {} of {} has {} bytes, but {} has {}", i + 1, name, sizes[i],
                                      argument.name, given));
  }
}

}  // namespace

Launcher::Launcher(const Spec& spec, const Program& program, const Compiler& compiler,
                   const Compiled& compiled, const Json& values, const std::vector<Place>& places)
    : slots_(places.size()) {
  void* module = nullptr;
  require_success(driver<int(void**, const void*)>("cuModuleLoadData")(&module, compiled.cubin.data()),
                  "the compiled code");
  module_.reset(module, driver<int(void*)>("cuModuleUnload"));
  auto linker_name = compiled.linker_names.begin();
  for (const Call& call : program.calls) load(spec, call, *linker_name++, values);
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Argument& argument = spec.arguments[i];
    if (argument.access == Access::value) {
      std::memcpy(slots_[i].data(), values_for({{}, argument.size}, *argument.type, 1, values, 0).data(),
                  argument.type->bytes);
    } else {
      std::memcpy(slots_[i].data(), static_cast<const void*>(&places[i].data), sizeof(void*));
    }
    if (!compiler.has_symbol(argument)) continue;
    Copy& copy = copies_.emplace_back(Copy{0, places[i]});
    std::size_t room = 0;
    require_success(driver<int(std::uint64_t*, std::size_t*, void*, const char*)>("cuModuleGetGlobal_v2")(
                        &copy.to, &room, module, (linker_name++)->c_str()),
                    argument.symbol);
    if (room < copy.from.bytes)
      throw tune::Invalid(
          fmt::format("{} has {} bytes, but its symbol only {}", argument.name, copy.from.bytes, room));
  }
}

void Launcher::load(const Spec& spec, const Call& call, const std::string& linker_name, const Json& values) {
  Loaded& loaded = kernels_.emplace_back(Loaded{call.name.substr(0, call.name.find('<')), nullptr,
                                                extents(call.grid, values), extents(call.block, values)});
  require_success(driver<int(void**, void*, const char*)>("cuModuleGetFunction")(
                      &loaded.function, module_.get(), linker_name.c_str()),
                  loaded.name);
  require_signature(loaded.function, loaded.name, spec, call);
  if (call.shared_bytes) loaded.shared_bytes = count_for(*call.shared_bytes, values, 0);
  if (loaded.shared_bytes > shared_bytes_without_asking) {
    require_success(driver<int(void*, int, int)>("cuFuncSetAttribute")(
                        loaded.function, max_dynamic_shared_bytes, static_cast<int>(loaded.shared_bytes)),
                    fmt::format("{} bytes of shared memory", loaded.shared_bytes));
  }
  for (const std::size_t argument : call.arguments) loaded.arguments.push_back(slots_[argument].data());
}

void Launcher::launch(void* stream, const std::function<void(const char*)>& step) {
  using U = unsigned;
  static auto* const copy =
      driver<int(std::uint64_t, std::uint64_t, std::size_t, void*)>("cuMemcpyDtoDAsync_v2");
  static auto* const start = driver<int(void*, U, U, U, U, U, U, U, void*, void**, void**)>("cuLaunchKernel");
  for (const Copy& one : copies_)
    require_success(copy(one.to, reinterpret_cast<std::uintptr_t>(one.from.data), one.from.bytes, stream),
                    "a copy to a symbol");
  for (Loaded& one : kernels_) {
    if (kernels_.size() > 1) step(one.name.c_str());
    const auto [x, y, z] = one.grid;
    const auto [u, v, w] = one.block;
    if (const int status =
            start(one.function, x, y, z, u, v, w, one.shared_bytes, stream, one.arguments.data(), nullptr);
        status != 0)
      require_success(status, fmt::format("{} with a grid of {}x{}x{} and blocks of {}x{}x{}", one.name, x, y,
                                          z, u, v, w));
  }
}

}  // namespace kernel
