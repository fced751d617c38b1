// Declares the rasterizer's space, and queues its steps.
#include "plugins/splat/cuda/variant.hpp"

#include <bit>

#include "plugins/common/cuda/sorter.hpp"
#include "plugins/common/cuda/uploader.hpp"
#include "plugins/splat/cuda/kernels.hpp"
#include "plugins/splat/launch.hpp"

namespace splat {
namespace {

class CudaRasterizer : public Rasterizer {
 public:
  CudaRasterizer(tune::Trial& setup, const Workload& workload, const Tiling& frame)
      : workload_(workload),
        stream_(setup.stream()),
        gaussians_(workload.shape.gaussians),
        tiles_per_block_(setup.parameter("tiles_per_block")),
        splats_(setup.scratch<Splat>("splats", gaussians_)),
        order_(setup.scratch<unsigned>("order", gaussians_)),
        counts_(setup.scratch<unsigned>("counts", gaussians_)),
        starts_(setup.scratch<unsigned>("starts", frame.tiles() + 1)) {
    sorter_.reserve(setup, gaussians_);
    if (workload.op == Op::render) return;
    sums_ = setup.scratch<float>("sums", std::size_t{sum_count} * gaussians_);
    const auto reduction = setup.parameter<std::string>("reduction");
    reduction_ = reduction == "atomic" ? Reduction::atomic
                 : reduction == "warp" ? Reduction::warp
                                       : Reduction::transposed;
    if (workload.op != Op::train || !setup.parameter<bool>("streamed")) return;
    per_upload_ = std::min<std::size_t>(setup.parameter("views_per_upload"), workload.cameras.size());
    uploader_.emplace(setup, per_upload_ * workload.picture_size());
  }

  const std::uint8_t* begin_view(tune::Trial& trial, int view, double* record) override {
    cudaMemsetAsync(record, 0, record_numbers * sizeof(double), stream_);
    const std::size_t bytes = workload_.picture_size();
    const std::uint8_t* photo = trial[workload_.photos] + view * bytes;
    if (!uploader_) return photo;
    if (view == 0) uploader_->begin();
    if (view % per_upload_ == 0)
      uploaded_ = uploader_->upload(photo, std::min(per_upload_, workload_.cameras.size() - view) * bytes);
    return uploaded_ + view % per_upload_ * bytes;
  }

  void project(tune::Trial& trial, const Model& model, const Camera& camera) override {
    trial.step("project");
    project_gaussians(model, camera, splats_, sorter_.keys(), sorter_.values(), stream_);
    trial.step("sort");
    sorter_.sort(gaussians_, 32);
    cudaMemcpyAsync(order_, sorter_.values(), gaussians_ * sizeof(unsigned), cudaMemcpyDeviceToDevice,
                    stream_);
  }

  void bin(tune::Trial& trial, const Tiling& tiling) override {
    trial.step("bin");
    const Binning binning{tiling, gaussians_, splats_, order_, counts_};
    count_tiles(binning, stream_);
    sorter_.running_sum(counts_, gaussians_);
    unsigned pairs = 0;
    cudaMemcpyAsync(&pairs, counts_ + gaussians_ - 1, sizeof pairs, cudaMemcpyDeviceToHost, stream_);
    cudaStreamSynchronize(stream_);
    if (pairs == common::Sorter::max_count)
      throw tune::Invalid("a strip has 2^31 pairs of splat and tile or more; use more strips");
    // In training the count creeps up, and each growth stalls the device.
    if (pairs > sorter_.room())
      sorter_.reserve(trial, std::size_t{pairs} + (workload_.op == Op::train ? pairs / 8 : 0));
    list_tiles(binning, sorter_.keys(), sorter_.values(), stream_);
    trial.step("sort");
    sorter_.sort(pairs, static_cast<int>(std::bit_width(tiling.tiles() - 1U)));
    find_starts(sorter_.keys(), pairs, tiling.tiles(), starts_, stream_);
  }

  void blend(const Tiling& tiling, const Canvas& canvas) override {
    blend_tiles(blending(tiling, canvas), stream_);
  }

  void blend_back(const Tiling& tiling, const Canvas& canvas, bool first) override {
    if (first) cudaMemsetAsync(sums_, 0, sizeof(float) * sum_count * gaussians_, stream_);
    blend_tiles_back(blending(tiling, canvas), reduction_, sums_, stream_);
  }

  void project_back(const Camera& camera, const Store& sink) override {
    project_gaussians_back(camera, splats_, sums_, sink, stream_);
  }
  void project_back(const Camera& camera, const Adam& sink) override {
    project_gaussians_back(camera, splats_, sums_, sink, stream_);
  }

 private:
  [[nodiscard]] Blending blending(const Tiling& tiling, const Canvas& canvas) const {
    return {tiling, canvas, splats_, sorter_.values(), starts_, tiles_per_block_};
  }

  Workload workload_;
  cudaStream_t stream_;
  int gaussians_;
  int tiles_per_block_;
  Splat* splats_;
  unsigned* order_;
  unsigned* counts_;
  unsigned* starts_;
  float* sums_ = nullptr;
  Reduction reduction_ = Reduction::transposed;
  common::Sorter sorter_;
  std::optional<common::Uploader> uploader_;
  std::size_t per_upload_ = 1;
  const std::uint8_t* uploaded_ = nullptr;
};

}  // namespace

void add_cuda_variant(tune::Problem& problem, const Workload& workload) {
  tune::Variant& variant =
      problem.variant("cuda", "tiles")
          .parameter("tile_width", {16, 8, 32})
          .parameter("pixels_per_thread", {8, 4, 16})
          .parameter("tiles_per_block", {2, 1, 4})
          .parameter("strips", {1, 2, 4})
          .prepare([=](tune::Trial& setup) {
            const Camera& camera = workload.cameras.front();
            const int tile_width = setup.parameter("tile_width");
            const Tiling frame{camera.width,
                               {0, camera.height},
                               tile_width,
                               setup.parameter("pixels_per_thread") * warp_lanes / tile_width};
            return make_launch(setup, workload, frame,
                               std::make_shared<CudaRasterizer>(setup, workload, frame));
          });
  if (workload.op != Op::render) variant.parameter("reduction", {"transposed", "warp", "atomic"});
  if (workload.op != Op::train) return;
  // The default has to fit: beside the photos there are the model, Adam's moments, and about as much again.
  const bool fits =
      workload.photos.count + 4 * sizeof(float) * workload.shape.size() < problem.memory_limit();
  variant.parameter("streamed", {!fits, fits})
      .parameter("views_per_upload", {1, 4, 16}, {.when = "streamed"});
}

}  // namespace splat
