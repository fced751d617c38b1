// The CUDA backend: device memory, one stream, and events as the clock.
#include <fmt/core.h>

#include <algorithm>

#include "base/units.hpp"
#include "harness/worker/backends/backend.hpp"
#include "harness/worker/backends/cuda/fenced_memory.hpp"
#include "harness/worker/backends/cuda/kernels.hpp"
#include "harness/worker/gate/failure.hpp"

namespace tune {
namespace {

void require_cuda(cudaError_t error, std::string_view during) {
  if (error == cudaSuccess) return;
  const std::string cause = fmt::format("{} ({})", cudaGetErrorName(error), cudaGetErrorString(error));
  // An error that survives being read is sticky: the context is lost.
  cudaGetLastError();
  if (cudaDeviceSynchronize() != cudaSuccess) {
    throw Failure::needing_restart(Status::crashed, fmt::format("a kernel failed: {}", cause));
  }
  throw Failure(error == cudaErrorMemoryAllocation ? Status::out_of_memory : Status::invalid,
                fmt::format("CUDA refused {}: {}", during, cause));
}

using Stream = std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>;
using Event = std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>;

// A blocking stream: work that a plugin leaves on the default stream is then timed too.
Stream make_stream(int device) {
  require_cuda(cudaSetDevice(device), "the device");
  cudaStream_t stream = nullptr;
  require_cuda(cudaStreamCreate(&stream), "a stream");
  return {stream, cudaStreamDestroy};
}

Event make_event() {
  cudaEvent_t event = nullptr;
  require_cuda(cudaEventCreate(&event), "an event");
  return {event, cudaEventDestroy};
}

Allocation allocate_on(tune_place place, std::size_t bytes) {
  void* data = nullptr;
  bytes = std::max<std::size_t>(bytes, 1);
  if (place == TUNE_PINNED) {
    require_cuda(cudaMallocHost(&data, bytes), format_bytes(bytes) + " of pinned memory");
    return {static_cast<std::byte*>(data), [](void* block) { cudaFreeHost(block); }};
  }
  require_cuda(cudaMalloc(&data, bytes), format_bytes(bytes) + " of device memory");
  return {static_cast<std::byte*>(data), [](void* block) { cudaFree(block); }};
}

class CudaMemory final : public Memory {
 public:
  CudaMemory(tune_place place, cudaStream_t stream)
      : place_(place), stream_(stream), first_(allocate_on(TUNE_DEVICE, sizeof(Offset))) {}

  Allocation allocate(std::size_t bytes) override { return allocate_on(place_, bytes); }
  FencedBlock allocate_fenced(std::size_t bytes) override {
    std::optional<FencedBlock> block =
        place_ == TUNE_PINNED ? map_pinned_memory(bytes) : map_device_memory(bytes);
    if (block) return std::move(*block);
    return {.start = allocate(bytes), .bytes = bytes};
  }
  void fill(Bytes target, std::uint32_t word) override {
    launch_fill(target.data(), target.size(), word, stream_);
  }
  void copy(std::byte* target, ConstBytes source) override {
    require_cuda(cudaMemcpyAsync(target, source.data(), source.size(), cudaMemcpyDefault, stream_), "a copy");
  }
  void wait() override { require_cuda(cudaStreamSynchronize(stream_), "to wait"); }
  std::optional<std::size_t> first_difference(ConstBytes bytes, const std::byte* other) override {
    return compare(bytes, other, 0);
  }
  std::optional<std::size_t> first_difference(ConstBytes bytes, std::uint32_t word) override {
    return compare(bytes, nullptr, word);
  }

 private:
  using Offset = unsigned long long;

  std::optional<std::size_t> compare(ConstBytes bytes, const std::byte* other, std::uint32_t word) {
    Offset first = 0;
    require_cuda(cudaMemsetAsync(first_.get(), 0xFF, sizeof first, stream_), "a fill");
    launch_compare(bytes.data(), other, word, bytes.size(), reinterpret_cast<Offset*>(first_.get()), stream_);
    require_cuda(cudaGetLastError(), "the gate's kernels");
    copy(reinterpret_cast<std::byte*>(&first), {first_.get(), sizeof first});
    wait();
    return first < bytes.size() ? std::optional<std::size_t>(first) : std::nullopt;
  }

  tune_place place_;
  cudaStream_t stream_;
  Allocation first_;
};

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int device)
      : stream_(make_stream(device)),
        device_(TUNE_DEVICE, stream_.get()),
        pinned_(TUNE_PINNED, stream_.get()) {
    int l2_bytes = 0;
    require_cuda(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, device), "the size of L2");
    flush_bytes_ = 2 * static_cast<std::size_t>(l2_bytes);
    int most_persisting_bytes = 0;
    require_cuda(cudaDeviceGetAttribute(&most_persisting_bytes, cudaDevAttrMaxPersistingL2CacheSize, device),
                 "the size of persisting L2");
    can_pin_cache_ = most_persisting_bytes > 0;
    if (can_pin_cache_)
      require_cuda(cudaDeviceGetLimit(&persisting_bytes_, cudaLimitPersistingL2CacheSize), "a limit");
    // Created ahead, so that no timed launch pays for one.
    while (events_.size() < 64) events_.push_back(make_event());
  }

  Memory& memory(tune_place place) override {
    if (place == TUNE_HOST) return host_memory();
    return place == TUNE_PINNED ? pinned_ : device_;
  }
  [[nodiscard]] bool is_device() const override { return true; }
  void* stream() override { return stream_.get(); }

  std::uint64_t free_bytes() override {
    std::size_t free = 0;
    std::size_t total = 0;
    require_cuda(cudaMemGetInfo(&free, &total), "to report free memory");
    return free;
  }

  std::shared_ptr<std::uint64_t> texture(const tune_view& view, tune_element element,
                                         std::size_t width) override {
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypePitch2D;
    resource.res.pitch2D.devPtr = view.data;
    if (element == TUNE_U8) {
      resource.res.pitch2D.desc = cudaCreateChannelDesc(8, 0, 0, 0, cudaChannelFormatKindUnsigned);
    } else {
      resource.res.pitch2D.desc = cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindFloat);
    }
    resource.res.pitch2D.width = width;
    resource.res.pitch2D.height = view.count / width;
    resource.res.pitch2D.pitchInBytes = view.pitch_bytes;
    cudaTextureDesc sampling{};
    sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
    sampling.filterMode = cudaFilterModeLinear;
    sampling.readMode = element == TUNE_U8 ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
    cudaTextureObject_t handle = 0;
    require_cuda(cudaCreateTextureObject(&handle, &resource, &sampling, nullptr),
                 fmt::format("a texture of {}x{}", width, view.count / width));
    return {new std::uint64_t(handle), [](const std::uint64_t* held) {
              cudaDestroyTextureObject(*held);
              delete held;
            }};
  }

  // Persisting lines survive any amount of other traffic, and so the flush.
  void unpin_cache() override {
    if (!can_pin_cache_) return;
    device_.wait();
    require_cuda(cudaCtxResetPersistingL2Cache(), "to reset L2");
  }

  // It runs in destructors, so an error is left for the next trial's calls to find.
  void restore_settings() override {
    cudaDeviceSetCacheConfig(cudaFuncCachePreferNone);
    if (!can_pin_cache_) return;
    const cudaStreamAttrValue no_window{};
    cudaStreamSetAttribute(stream_.get(), cudaStreamAttributeAccessPolicyWindow, &no_window);
    std::size_t persisting_bytes = 0;
    cudaDeviceGetLimit(&persisting_bytes, cudaLimitPersistingL2CacheSize);
    if (persisting_bytes != persisting_bytes_)
      cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, persisting_bytes_);
  }

  // Reading twice the cache's size leaves it full of clean lines. Writing would leave dirty ones, and the
  // timed launch would pay for writing them back.
  void flush_cache(std::span<const ConstBytes> /*regions*/) override {
    if (!flush_) {
      flush_ = device_.allocate(flush_bytes_);
      device_.fill({flush_.get(), flush_bytes_}, 0);
    }
    device_.first_difference({flush_.get(), flush_bytes_}, std::uint32_t{0});
  }

  void start_clock() override {
    require_cuda(cudaDeviceSynchronize(), "to wait");
    used_events_ = 0;
    mark();
  }
  void mark() override {
    if (used_events_ == events_.size()) events_.push_back(make_event());
    require_cuda(cudaEventRecord(events_[used_events_++].get(), stream_.get()), "an event");
  }
  std::vector<double> stop_clock(const std::function<void()>& at_stop) override {
    mark();
    read_errors();
    at_stop();
    require_cuda(cudaEventSynchronize(events_[used_events_ - 1].get()), "to wait");
    std::vector<double> marks;
    for (std::size_t i = 1; i < used_events_; ++i) {
      float elapsed_ms = 0;
      require_cuda(cudaEventElapsedTime(&elapsed_ms, events_[0].get(), events_[i].get()),
                   "to read the clock");
      marks.push_back(elapsed_ms);
    }
    return marks;
  }
  bool synchronize() override {
    require_cuda(cudaDeviceSynchronize(), "to wait");
    return true;
  }
  void read_errors() override { require_cuda(cudaGetLastError(), "a launch or call"); }

 private:
  Stream stream_;
  CudaMemory device_;
  CudaMemory pinned_;
  bool can_pin_cache_ = false;
  std::size_t persisting_bytes_ = 0;  // The share of L2 that a new context sets aside.
  std::size_t flush_bytes_ = 0;
  Allocation flush_{nullptr, nullptr};
  std::vector<Event> events_;
  std::size_t used_events_ = 0;
};

const bool cuda_backend_registered = register_backend(
    "cuda", [](int device) -> std::unique_ptr<Backend> { return std::make_unique<CudaBackend>(device); });

}  // namespace
}  // namespace tune
