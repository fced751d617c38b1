// Brings pinned data to the device piece by piece, each while the piece before is worked on.
#pragma once

#include <cuda_runtime_api.h>
#include <tune/trial.hpp>

#include <array>

namespace common {

// The harness reads CUDA's errors after the launch.
class Uploader {
 public:
  Uploader(tune::Trial& setup, std::size_t piece_bytes)
      : main_(setup.stream()),
        slots_{setup.scratch<std::byte>("upload 1", piece_bytes),
               setup.scratch<std::byte>("upload 2", piece_bytes)} {
    cudaStreamCreateWithFlags(&side_, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&event_, cudaEventDisableTiming);
  }
  Uploader(const Uploader&) = delete;
  Uploader& operator=(const Uploader&) = delete;
  ~Uploader() {
    cudaEventDestroy(event_);
    cudaStreamDestroy(side_);
  }

  // Call first in a launch: no copy may start before the clock does.
  void begin() {
    next_ = 0;
    order(main_, side_);
  }

  // What is queued on the harness's stream from now until the next call may read the result.
  template <class T>
  const T* upload(const T* from, std::size_t count) {
    void* slot = slots_.at(next_++ % 2);
    cudaMemcpyAsync(slot, from, count * sizeof(T), cudaMemcpyHostToDevice, side_);
    order(side_, main_);
    // The next copy overwrites the piece whose work is the last in the queue now.
    order(main_, side_);
    return static_cast<const T*>(slot);
  }

 private:
  void order(cudaStream_t first, cudaStream_t then) {
    cudaEventRecord(event_, first);
    cudaStreamWaitEvent(then, event_);
  }

  cudaStream_t main_;
  cudaStream_t side_ = nullptr;
  cudaEvent_t event_ = nullptr;
  std::array<std::byte*, 2> slots_;
  std::size_t next_ = 0;
};

}  // namespace common
