// Runs one copy of the library between the harness's start and stop.
#include <standardize.h>

#include "copies.hpp"

namespace {

tune::Launch prepare(tune::Input<float> x, tune::Output<float> y) {
  // The launch keeps these. What the library's pool takes from cudaMalloc counts towards the peak.
  const auto context = std::make_shared<standardize::Context>();
  cudaEvent_t created = nullptr;
  cudaEventCreateWithFlags(&created, cudaEventDisableTiming);
  const std::shared_ptr<CUevent_st> event(created, cudaEventDestroy);
  return [=](tune::Trial& trial) {
    const auto hand_over = [&](cudaStream_t from, cudaStream_t to) {
      cudaEventRecord(event.get(), from);
      cudaStreamWaitEvent(to, event.get());
    };
    hand_over(trial.stream(), context->stream());
    context->run(trial[x], trial[y], x.count);
    hand_over(context->stream(), trial.stream());
  };
}

[[maybe_unused]] const bool added = copies().emplace(BLOCK_SIZE, prepare).second;

}  // namespace
