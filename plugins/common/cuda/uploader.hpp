// Double-buffered uploads from pinned memory: a chunk is copied while the device computes on the one before.
#pragma once

#include <cuda_runtime_api.h>
#include <tune/trial.hpp>

#include <array>

namespace common {

// Copies run on a stream of their own, which events order against the harness's stream. No call here is
// checked, since the harness reads CUDA's errors after the launch.
class Uploader {
 public:
  Uploader(tune::Trial& setup, std::size_t chunk_bytes)
      : compute_stream_(setup.stream()),
        buffers_{setup.scratch<std::byte>("upload 1", chunk_bytes),
                 setup.scratch<std::byte>("upload 2", chunk_bytes)} {
    cudaStreamCreateWithFlags(&copy_stream_, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&event_, cudaEventDisableTiming);
  }
  Uploader(const Uploader&) = delete;
  Uploader& operator=(const Uploader&) = delete;
  ~Uploader() {
    cudaEventDestroy(event_);
    cudaStreamDestroy(copy_stream_);
  }

  // Call first in a launch: no copy may start before the clock does.
  void begin() {
    uploads_ = 0;
    make_wait(copy_stream_, compute_stream_);
  }

  // What is queued on the harness's stream from now until the next call may read the result.
  template <class T>
  const T* upload(const T* from, std::size_t count) {
    void* buffer = buffers_.at(uploads_ % buffers_.size());
    ++uploads_;
    cudaMemcpyAsync(buffer, from, count * sizeof(T), cudaMemcpyHostToDevice, copy_stream_);
    make_wait(compute_stream_, copy_stream_);
    // The next copy overwrites the other buffer, whose readers have all been queued by this point.
    make_wait(copy_stream_, compute_stream_);
    return static_cast<const T*>(buffer);
  }

 private:
  // Whatever is queued on `waiting` from here on starts after all that `awaited` holds so far.
  void make_wait(cudaStream_t waiting, cudaStream_t awaited) {
    cudaEventRecord(event_, awaited);
    cudaStreamWaitEvent(waiting, event_);
  }

  cudaStream_t compute_stream_;
  cudaStream_t copy_stream_ = nullptr;
  cudaEvent_t event_ = nullptr;
  std::array<std::byte*, 2> buffers_;
  std::size_t uploads_ = 0;
};

}  // namespace common
