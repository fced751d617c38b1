// Runs the epochs on the device, a chunk of samples at a time.
#include "plugins/som/cuda/training.hpp"

#include "plugins/common/cuda/uploader.hpp"

namespace som {
namespace {

class CudaTraining {
 public:
  CudaTraining(tune::Trial& setup, const Workload& workload, bool halves, Searcher searcher)
      : workload_(workload),
        searcher_(std::move(searcher)),
        chunk_(chunk_rows(setup, workload)),
        stream_(setup.stream()),
        data_(setup[workload.data]) {
    const Map& map = workload.map;
    const std::size_t units = map.units();
    const auto features = static_cast<int>(workload.features);
    const std::size_t sums = units * sums_pitch(features) + slab_features;
    const bool separable = workload.epochs.front().separable_on(map);
    const std::size_t each = halves ? 2 : 4;
    search_.units = {nullptr, halves, static_cast<int>(units), features};
    search_.samples = {nullptr, halves, 0, features};
    const std::size_t pitch = search_.units.pitch();
    // The update's first pass writes over the packed units, which the search no longer needs.
    search_.units.values = setup.scratch<std::byte>(
        "packed units",
        std::max(search_.units.padded_rows() * pitch * each, separable ? sums * sizeof(float) : 0));
    search_.units.squares = setup.scratch<float>("squares", search_.units.padded_rows());
    search_.samples.values = setup.scratch<std::byte>("packed samples", chunk_ * pitch * each);
    search_.samples.lengths = setup.scratch<Lengths>("lengths", chunk_);
    search_.frame = frame_ = setup.scratch<Frame>("frame", 1);
    search_.groups = setup.scratch<Group>("groups", chunk_ * search_.groups_each());
    centre_ = setup.scratch<float>("centre", features);
    sums_.sums = setup.scratch<float>("sums and counts", sums + units + slab_features);
    sums_.counts = sums_.sums + sums;
    if (setup.parameter<std::string>("update") == "sorted")
      sums_.sorting = setup.scratch<int>("sorting", 2 + 2 * units + 3 * chunk_);
    smoothing_ = {map,
                  {},
                  features,
                  sums_.sums,
                  sums_.counts,
                  separable ? static_cast<float*>(search_.units.values) : nullptr,
                  setup.scratch<float>("totals", 2 * units + slab_features),
                  setup.scratch<int>("occupied", units + map.rows),
                  setup[workload.codebook]};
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
                  frame_, stream_);
      pack(codebook, centre_, search_.units, frame_, stream_);
      trial.step("sum");
      if (updates)
        cudaMemsetAsync(sums_.sums, 0, (sums_.counts - sums_.sums + workload_.map.units()) * sizeof(float),
                        stream_);
      std::int32_t* best_units = trial[workload_.best_units] + workload_.first_unit_of(epoch);
      for (std::size_t first = 0; first < workload_.samples; first += chunk_)
        run_chunk(trial, first, best_units + first, updates ? sums_ : Sums());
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
    pack(samples, centre_, search_.samples, frame_, stream_);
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
  Frame* frame_ = nullptr;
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

tune::Launch prepare_training(tune::Trial& setup, const Workload& workload, bool halves, Searcher searcher) {
  const auto training = std::make_shared<CudaTraining>(setup, workload, halves, std::move(searcher));
  return [training](tune::Trial& trial) { training->run(trial); };
}

}  // namespace som
