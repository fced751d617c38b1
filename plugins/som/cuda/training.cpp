// Runs the epochs on the device, a chunk of samples at a time.
#include "plugins/som/cuda/training.hpp"

#include "plugins/common/cuda/uploader.hpp"

namespace som {
namespace {

class CudaTraining {
 public:
  CudaTraining(tune::Trial& setup, const Workload& workload, bool is_half, Searcher searcher)
      : workload_(workload),
        searcher_(std::move(searcher)),
        chunk_(chunk_rows(setup, workload)),
        stream_(setup.stream()),
        data_(setup[workload.data]) {
    const Map& map = workload.map;
    const std::size_t units = map.units();
    const auto features = static_cast<int>(workload.features);
    const std::size_t sums_size = units * sums_pitch(features) + feature_tile;
    const bool separable = workload.epochs.front().separable_on(map);

    search_.units = {.is_half = is_half, .rows = static_cast<int>(units), .features = features};
    search_.samples = {.is_half = is_half, .features = features};
    const std::size_t value_bytes = is_half ? sizeof(std::uint16_t) : sizeof(float);
    const std::size_t row_bytes = search_.units.pitch() * value_bytes;
    std::size_t packed_units_bytes = search_.units.padded_rows() * row_bytes;
    // The update's pass along the rows writes over the packed units, which the search no longer needs.
    if (separable) packed_units_bytes = std::max(packed_units_bytes, sums_size * sizeof(float));
    search_.units.values = setup.scratch<std::byte>("packed units", packed_units_bytes);
    search_.units.squared_norms = setup.scratch<float>("squared norms", search_.units.padded_rows());
    search_.samples.values = setup.scratch<std::byte>("packed samples", chunk_ * row_bytes);
    search_.samples.norms = setup.scratch<Norms>("norms", chunk_);
    statistics_ = setup.scratch<EpochStatistics>("statistics", 1);
    search_.statistics = statistics_;
    search_.groups = setup.scratch<Group>("groups", chunk_ * search_.groups_per_sample());
    centre_ = setup.scratch<float>("centre", features);

    sums_.sums = setup.scratch<float>("sums and counts", sums_size + units + feature_tile);
    sums_.counts = sums_.sums + sums_size;
    constexpr std::size_t largest_exact_count = 1 << 24;
    if (setup.parameter<std::string>("update") == "sorted") {
      sums_.sort_scratch = setup.scratch<int>("sorting", sort_scratch_size(units, chunk_));
    } else if (workload.samples > largest_exact_count) {
      throw tune::Invalid(
          "update=atomic counts a unit's samples in single precision, which stops at 2^24; use "
          "update=sorted");
    }

    smoothing_ = {.map = map,
                  .neighbourhood = {},
                  .features = features,
                  .sums = sums_.sums,
                  .counts = sums_.counts,
                  .row_sums = nullptr,
                  .totals = setup.scratch<float>("totals", 2 * units + feature_tile),
                  .occupied = setup.scratch<int>("occupied", units + map.rows),
                  .codebook = setup[workload.codebook]};
    if (separable) smoothing_.row_sums = static_cast<float*>(search_.units.values);
    if (setup.parameter<bool>("streamed")) uploader_.emplace(setup, chunk_ * features * sizeof(float));
  }

  void run(tune::Trial& trial) {
    const float* codebook = smoothing_.codebook;
    if (uploader_) uploader_->begin();
    for (std::size_t epoch = 0; epoch < workload_.searches(); ++epoch) {
      if (workload_.is_job && cudaStreamSynchronize(stream_) == cudaSuccess)
        trial.progress(epoch, workload_.searches());
      const bool updates = epoch < workload_.epochs.size();
      trial.step("pack");
      find_centre(codebook, search_.units.rows, data_, workload_.samples, search_.units.features, centre_,
                  statistics_, stream_);
      pack(codebook, centre_, search_.units, statistics_, stream_);
      trial.step("sum");
      Sums sums;
      if (updates) {
        sums = sums_;
        const std::size_t sums_and_counts = sums.counts - sums.sums + workload_.map.units();
        cudaMemsetAsync(sums.sums, 0, sums_and_counts * sizeof(float), stream_);
      }
      std::int32_t* best_units = trial[workload_.best_units] + workload_.best_units_offset(epoch);
      for (std::size_t first = 0; first < workload_.samples; first += chunk_)
        run_chunk(trial, first, best_units + first, sums);
      if (!updates) break;
      trial.step("smooth");
      smoothing_.neighbourhood = workload_.epochs[epoch];
      smooth(smoothing_, stream_);
    }
  }

 private:
  void run_chunk(tune::Trial& trial, std::size_t first, std::int32_t* best_units, const Sums& sums) {
    const std::size_t count = std::min(chunk_, workload_.samples - first);
    const float* samples = data_ + first * workload_.features;
    if (uploader_) {
      trial.step("wait for upload");
      samples = uploader_->upload(samples, count * workload_.features);
    }
    search_.samples.rows = static_cast<int>(count);
    trial.step("pack");
    pack(samples, centre_, search_.samples, statistics_, stream_);
    trial.step("search");
    searcher_(search_, stream_);
    trial.step("sum");
    choose_and_add(search_, samples, smoothing_.codebook, best_units, sums, stream_);
  }

  Workload workload_;
  Searcher searcher_;
  std::size_t chunk_;
  cudaStream_t stream_;
  const float* data_;
  float* centre_ = nullptr;
  EpochStatistics* statistics_ = nullptr;
  Search search_{};
  Sums sums_;
  Smoothing smoothing_{};
  std::optional<common::Uploader> uploader_;
};

}  // namespace

std::size_t chunk_rows(const tune::Trial& setup, const Workload& workload) {
  return std::min(setup.parameter<std::size_t>("chunk"),
                  common::round_up<std::size_t>(workload.samples, row_multiple));
}

std::uint64_t resident_bytes(const Workload& workload) {
  return (workload.samples + 3 * workload.map.units()) * workload.features * sizeof(float);
}

tune::Launch prepare_training(tune::Trial& setup, const Workload& workload, bool is_half, Searcher searcher) {
  const auto training = std::make_shared<CudaTraining>(setup, workload, is_half, std::move(searcher));
  return [training](tune::Trial& trial) { training->run(trial); };
}

}  // namespace som
