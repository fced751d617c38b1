// Declares the rasterizer's space, and queues its steps.
#include "plugins/splat/cuda/variant.hpp"

#include <bit>

#include "plugins/common/cuda/sorter.hpp"
#include "plugins/common/cuda/uploader.hpp"
#include "plugins/splat/cuda/kernels.hpp"
#include "plugins/splat/launch.hpp"

namespace splat {
namespace {

constexpr int depth_key_bits = 32;

Reduction reduction_named(const std::string& name) {
  if (name == "atomic") return Reduction::atomic;
  if (name == "warp") return Reduction::warp;
  return Reduction::transposed;
}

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
    reduction_ = reduction_named(setup.parameter<std::string>("reduction"));
    if (workload.op != Op::train || !setup.parameter<bool>("streamed")) return;
    per_upload_ = std::min<std::size_t>(setup.parameter("views_per_upload"), workload.cameras.size());
    uploader_.emplace(setup, per_upload_ * workload.picture_size());
  }

  const std::uint8_t* begin_view(tune::Trial& trial, int view, double* record) override {
    cudaMemsetAsync(record, 0, record_size * sizeof(double), stream_);
    const std::size_t bytes = workload_.picture_size();
    const std::uint8_t* photo = trial[workload_.photos] + view * bytes;
    if (!uploader_) return photo;
    if (view == 0) uploader_->begin();
    const std::size_t position_in_upload = view % per_upload_;
    if (position_in_upload == 0) {
      const std::size_t views = std::min(per_upload_, workload_.cameras.size() - view);
      uploaded_ = uploader_->upload(photo, views * bytes);
    }
    return uploaded_ + position_in_upload * bytes;
  }

  void project(tune::Trial& trial, const Model& model, const Camera& camera) override {
    trial.step("project");
    project_gaussians(model, camera, splats_, sorter_.keys(), sorter_.values(), stream_);
    trial.step("sort");
    sorter_.sort(gaussians_, depth_key_bits);
    cudaMemcpyAsync(order_, sorter_.values(), gaussians_ * sizeof(unsigned), cudaMemcpyDeviceToDevice,
                    stream_);
  }

  void bin(tune::Trial& trial, const Tiling& tiling) override {
    trial.step("bin");
    const Binning binning{
        .tiling = tiling, .gaussians = gaussians_, .splats = splats_, .order = order_, .counts = counts_};
    count_tiles(binning, stream_);
    sorter_.inclusive_sum(counts_, gaussians_);
    // The host needs the number of pairs to size the sort, so it waits for the device here.
    unsigned pairs = 0;
    cudaMemcpyAsync(&pairs, counts_ + gaussians_ - 1, sizeof pairs, cudaMemcpyDeviceToHost, stream_);
    cudaStreamSynchronize(stream_);
    if (pairs == common::Sorter::max_count)
      throw tune::Invalid("a strip has 2^31 pairs of splat and tile or more; use more strips");
    if (pairs > sorter_.capacity()) {
      // In training the count creeps up, and each growth stalls the device.
      const unsigned headroom = workload_.op == Op::train ? pairs / 8 : 0;
      sorter_.reserve(trial, std::size_t{pairs} + headroom);
    }
    list_tiles(binning, sorter_.keys(), sorter_.values(), stream_);
    trial.step("sort");
    const auto tile_bits = static_cast<int>(std::bit_width(tiling.tiles() - 1U));
    sorter_.sort(pairs, tile_bits);
    find_starts(sorter_.keys(), pairs, tiling.tiles(), starts_, stream_);
  }

  void blend(const Tiling& tiling, const Canvas& canvas) override {
    blend_tiles(blending(tiling, canvas), stream_);
  }

  void blend_backward(const Tiling& tiling, const Canvas& canvas, bool first) override {
    if (first) cudaMemsetAsync(sums_, 0, sizeof(float) * sum_count * gaussians_, stream_);
    blend_tiles_backward(blending(tiling, canvas), reduction_, sums_, stream_);
  }

  void project_backward(const Camera& camera, const StoreGradient& sink) override {
    project_gaussians_backward(camera, splats_, sums_, sink, stream_);
  }
  void project_backward(const Camera& camera, const Adam& sink) override {
    project_gaussians_backward(camera, splats_, sums_, sink, stream_);
  }

 private:
  [[nodiscard]] Blending blending(const Tiling& tiling, const Canvas& canvas) const {
    return {.tiling = tiling,
            .canvas = canvas,
            .splats = splats_,
            .indices = sorter_.values(),
            .starts = starts_,
            .tiles_per_block = tiles_per_block_};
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
  tune::Variant& variant = problem.variant("cuda", "tiles")
                               .parameter("tile_width", {16, 8, 32})
                               .parameter("pixels_per_thread", {8, 4, 16})
                               .parameter("tiles_per_block", {2, 1, 4})
                               .parameter("strips", {1, 2, 4})
                               .prepare([=](tune::Trial& setup) {
                                 const Camera& camera = workload.cameras.front();
                                 const int tile_width = setup.parameter("tile_width");
                                 const int tile_pixels = setup.parameter("pixels_per_thread") * warp_lanes;
                                 const Tiling frame{.width = camera.width,
                                                    .strip = {0, camera.height},
                                                    .tile_width = tile_width,
                                                    .tile_height = tile_pixels / tile_width};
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
