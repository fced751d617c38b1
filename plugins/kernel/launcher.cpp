// Launches kernels through the CUDA driver.
#include "plugins/kernel/launcher.hpp"

#include <cuda.h>

#include "base/cuda_toolkit.hpp"
#include "plugins/kernel/arguments.hpp"

namespace kernel {
namespace {

constexpr unsigned shared_bytes_without_asking = 48 << 10;

const tune::SharedLibrary& driver() {
  static const std::optional<tune::SharedLibrary> library = tune::open_cuda_driver();
  if (!library) throw tune::BadInput("the NVIDIA driver's libcuda.so.1 cannot be opened");
  return *library;
}

#define TUNE_DRIVER(function) driver().get(TUNE_SYMBOL(function))

void require_success(CUresult status, std::string_view what) {
  if (status == CUDA_SUCCESS) return;
  const char* name = nullptr;
  TUNE_DRIVER(cuGetErrorName)(status, &name);
  if (name == nullptr) name = "an unknown error";
  throw tune::StageError(status == CUDA_ERROR_OUT_OF_MEMORY ? TUNE_OUT_OF_MEMORY : TUNE_INVALID,
                         fmt::format("CUDA refused {}: {}", what, name));
}

// What an expression cannot give for this configuration, it may for the next.
unsigned count_for(const Formula& expression, const Json& values, std::int64_t least) {
  try {
    return static_cast<unsigned>(std::min<std::int64_t>(expression.count(values, least), UINT32_MAX));
  } catch (const tune::BadInput& error) {
    throw tune::Invalid(error.what());
  }
}

std::array<unsigned, 3> extents(const std::vector<Formula>& expressions, const Json& values) {
  std::array<unsigned, 3> all{1, 1, 1};
  for (std::size_t i = 0; i < expressions.size(); ++i) all.at(i) = count_for(expressions[i], values, 1);
  return all;
}

// Null unless both the toolkit of this build and the driver are of CUDA 12.4 or later.
std::optional<std::vector<std::size_t>> parameter_sizes([[maybe_unused]] CUfunction function) {
#if CUDA_VERSION >= 12040
  auto* const describe = driver().find(TUNE_SYMBOL(cuFuncGetParamInfo));
  if (describe == nullptr) return std::nullopt;
  std::vector<std::size_t> sizes;
  while (true) {
    std::size_t offset = 0;
    std::size_t size = 0;
    if (describe(function, sizes.size(), &offset, &size) != CUDA_SUCCESS) return sizes;
    sizes.push_back(size);
  }
#else
  return std::nullopt;
#endif
}

// The driver would read whatever lies behind too few or too small arguments.
void require_signature(CUfunction function, const std::string& name, const Spec& spec, const Call& call) {
  const auto known_sizes = parameter_sizes(function);
  if (!known_sizes) return;
  const std::vector<std::size_t>& sizes = *known_sizes;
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
  CUmodule module = nullptr;
  require_success(TUNE_DRIVER(cuModuleLoadData)(&module, compiled.cubin.data()), "the compiled code");
  module_.reset(module, TUNE_DRIVER(cuModuleUnload));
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
    if (compiler.has_symbol(argument)) add_copy(argument, *linker_name++, places[i]);
  }
}

void Launcher::add_copy(const Argument& argument, const std::string& linker_name, Place from) {
  CUdeviceptr address = 0;
  std::size_t room = 0;
  require_success(TUNE_DRIVER(cuModuleGetGlobal)(&address, &room, module_.get(), linker_name.c_str()),
                  argument.symbol);
  if (room < from.bytes)
    throw tune::Invalid(
        fmt::format("{} has {} bytes, but its symbol only {}", argument.name, from.bytes, room));
  copies_.push_back({.to = address, .from = from});
}

void Launcher::load(const Spec& spec, const Call& call, const std::string& linker_name, const Json& values) {
  Loaded& loaded = kernels_.emplace_back(Loaded{.name = call.name.substr(0, call.name.find('<')),
                                                .grid = extents(call.grid, values),
                                                .block = extents(call.block, values)});
  require_success(TUNE_DRIVER(cuModuleGetFunction)(&loaded.function, module_.get(), linker_name.c_str()),
                  loaded.name);
  require_signature(loaded.function, loaded.name, spec, call);
  if (call.shared_bytes) loaded.shared_bytes = count_for(*call.shared_bytes, values, 0);
  if (loaded.shared_bytes > shared_bytes_without_asking) {
    require_success(
        TUNE_DRIVER(cuFuncSetAttribute)(loaded.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                        static_cast<int>(loaded.shared_bytes)),
        fmt::format("{} bytes of shared memory", loaded.shared_bytes));
  }
  for (const std::size_t argument : call.arguments) loaded.arguments.push_back(slots_[argument].data());
}

void Launcher::launch(void* stream, const std::function<void(const char*)>& step) {
  // Looked up once, since this function is timed.
  static auto* const copy_on_device = TUNE_DRIVER(cuMemcpyDtoDAsync);
  static auto* const launch_kernel = TUNE_DRIVER(cuLaunchKernel);
  auto* const driver_stream = static_cast<CUstream>(stream);
  for (const Copy& copy : copies_) {
    const auto from = reinterpret_cast<CUdeviceptr>(copy.from.data);
    require_success(copy_on_device(copy.to, from, copy.from.bytes, driver_stream), "a copy to a symbol");
  }
  for (Loaded& loaded : kernels_) {
    if (kernels_.size() > 1) step(loaded.name.c_str());
    const auto& grid = loaded.grid;
    const auto& block = loaded.block;
    const CUresult status =
        launch_kernel(loaded.function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                      loaded.shared_bytes, driver_stream, loaded.arguments.data(), nullptr);
    if (status == CUDA_SUCCESS) continue;
    require_success(status, fmt::format("{} with a grid of {}x{}x{} and blocks of {}x{}x{}", loaded.name,
                                        grid[0], grid[1], grid[2], block[0], block[1], block[2]));
  }
}

}  // namespace kernel
