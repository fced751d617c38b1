// Meters what a plugin takes from the CUDA runtime itself. The worker exports these functions, so the
// dynamic linker finds them before the runtime's.
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <mutex>
#include <unordered_map>

#include "harness/worker/memory/meter.hpp"

namespace {

template <class Function>
Function* runtime(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

std::mutex mutex;

std::unordered_map<void*, std::size_t>& sizes() {
  // Never destroyed: a plugin may free device memory while the process exits.
  static auto* const map = new std::unordered_map<void*, std::size_t>;
  return *map;
}

cudaError_t allocated(cudaError_t error, void* const* block, std::size_t bytes) {
  if (error != cudaSuccess || !tune::meter::watching(tune::meter::Source::device)) return error;
  const std::scoped_lock lock(mutex);
  sizes()[*block] = bytes;
  tune::meter::add_foreign(static_cast<std::int64_t>(bytes));
  return error;
}

void freed(void* block) {
  const std::scoped_lock lock(mutex);
  if (const auto entry = sizes().extract(block))
    tune::meter::add_foreign(-static_cast<std::int64_t>(entry.mapped()));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

cudaError_t cudaMalloc(void** block, std::size_t bytes) {
  static auto* const next = runtime<decltype(cudaMalloc)>("cudaMalloc");
  return allocated(next(block, bytes), block, bytes);
}

cudaError_t cudaMallocManaged(void** block, std::size_t bytes, unsigned flags) {
  static auto* const next = runtime<decltype(cudaMallocManaged)>("cudaMallocManaged");
  return allocated(next(block, bytes, flags), block, bytes);
}

cudaError_t cudaMallocPitch(void** block, std::size_t* pitch, std::size_t width, std::size_t height) {
  static auto* const next = runtime<decltype(cudaMallocPitch)>("cudaMallocPitch");
  const cudaError_t error = next(block, pitch, width, height);
  return allocated(error, block, error == cudaSuccess ? *pitch * height : 0);
}

cudaError_t cudaMallocAsync(void** block, std::size_t bytes, cudaStream_t stream) {
  static auto* const next = runtime<decltype(cudaMallocAsync)>("cudaMallocAsync");
  return allocated(next(block, bytes, stream), block, bytes);
}

cudaError_t cudaFree(void* block) {
  static auto* const next = runtime<decltype(cudaFree)>("cudaFree");
  freed(block);
  return next(block);
}

cudaError_t cudaFreeAsync(void* block, cudaStream_t stream) {
  static auto* const next = runtime<decltype(cudaFreeAsync)>("cudaFreeAsync");
  freed(block);
  return next(block, stream);
}

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
