// Spreads Gaussians and tiles over Kokkos's threads.
#include "plugins/splat/cpu/variants.hpp"

#include <tune/kokkos.hpp>

#include <algorithm>
#include <bit>
#include <boost/sort/spreadsort/integer_sort.hpp>

#include "plugins/common/tasks.hpp"
#include "plugins/splat/algorithm/projection.hpp"
#include "plugins/splat/cpu/lanes.hpp"
#include "plugins/splat/launch.hpp"

namespace splat {
namespace {

// The Gaussians are cut into chunks, each of which is a task.
constexpr int max_chunks = 128;
constexpr int min_chunk_size = 1024;

// Orders by depth and then by index, since a positive float orders as its bits do.
std::uint64_t make_entry(float depth, int gaussian) {
  return std::uint64_t{std::bit_cast<std::uint32_t>(depth)} << 32 | gaussian;
}

class CpuRasterizer : public Rasterizer {
 public:
  CpuRasterizer(tune::Trial& setup, const Workload& workload, const Tiling& frame, bool scalar)
      : workload_(workload),
        scalar_(scalar),
        gaussians_(workload.shape.gaussians),
        chunks_(std::min(max_chunks, common::ceil_div(gaussians_, min_chunk_size))),
        splats_(setup.scratch<Splat>("splats", gaussians_)),
        depths_(setup.scratch<float>("depths", gaussians_)),
        cursors_(setup.scratch<std::size_t>("cursors", static_cast<std::size_t>(chunks_) * frame.tiles())),
        planes_(setup.scratch<float>("planes", plane_floats(frame) * common::thread_count())) {
    if (workload.op != Op::render) sums_ = setup.scratch<float>("sums", std::size_t{sum_count} * gaussians_);
  }

  const std::uint8_t* begin_view(tune::Trial& trial, int view, double* record) override {
    std::fill_n(record, record_size, 0.0);
    return trial[workload_.photos] + view * workload_.picture_size();
  }

  void project(tune::Trial& trial, const Model& model, const Camera& camera) override {
    trial.step("project");
    for_each_gaussian([&](int gaussian, std::size_t /*chunk*/) {
      splats_[gaussian] = splat::project(model, camera, gaussian);
      depths_[gaussian] = camera.depth_of(model, gaussian);
    });
  }

  // A counting sort by tile, and then a sort of each tile by depth. Each chunk counts its entries in each
  // tile, a prefix sum turns the counts into cursors, and each chunk writes through its own cursors, so no
  // atomics are needed.
  void bin(tune::Trial& trial, const Tiling& tiling) override {
    trial.step("bin");
    const std::size_t tiles = tiling.tiles();
    const auto visit = [&](bool write) {
      for_each_gaussian([&](int gaussian, std::size_t chunk) {
        tiling.for_each_run(splats_[gaussian], [&](const Range& run) {
          for (int tile = run.first; tile < run.end; ++tile) {
            const std::size_t position = cursors_[chunk * tiles + tile]++;
            if (write) entries_[position] = make_entry(depths_[gaussian], gaussian);
          }
        });
      });
    };
    std::fill_n(cursors_, chunks_ * tiles, 0);
    visit(false);
    std::size_t total = 0;
    for (std::size_t tile = 0; tile < tiles; ++tile) {
      for (int chunk = 0; chunk < chunks_; ++chunk)
        total += std::exchange(cursors_[chunk * tiles + tile], total);
    }
    if (total > capacity_) {
      capacity_ = total + total / 8;  // In training the count creeps up.
      entries_ = trial.scratch<std::uint64_t>("entries", capacity_);
    }
    visit(true);
    trial.step("sort");
    common::for_each_task(tiles, [&](std::size_t tile, std::size_t /*thread*/) {
      const std::span<std::uint64_t> entries = entries_of(tiling, tile);
      boost::sort::spreadsort::integer_sort(entries.begin(), entries.end());
    });
  }

  void blend(const Tiling& tiling, const Canvas& canvas) override {
    for_each_tile(tiling, [&](const TileWork& work) { blend_tile(work, canvas); });
  }

  void blend_backward(const Tiling& tiling, const Canvas& canvas, bool first) override {
    if (first)
      for_each_gaussian([&](std::size_t gaussian, std::size_t /*chunk*/) {
        std::fill_n(sums_ + gaussian * sum_count, sum_count, 0.0F);
      });
    for_each_tile(tiling, [&](const TileWork& work) {
      const PartialRecord partial = blend_tile_backward(work, canvas, sums_);
      if (canvas.record == nullptr) return;
      std::atomic_ref(canvas.record[loss_offset]) += partial.loss;
      std::atomic_ref(canvas.record[checksum_offset]) += static_cast<double>(partial.checksum);
    });
  }

  void project_backward(const Camera& camera, const StoreGradient& sink) override {
    project_all_backward(camera, sink);
  }
  void project_backward(const Camera& camera, const Adam& sink) override {
    project_all_backward(camera, sink);
  }

 private:
  template <class Body>
  void for_each_gaussian(const Body& body) const {
    const int chunk_size = common::ceil_div(gaussians_, chunks_);
    common::for_each_task(chunks_, [&](std::size_t chunk, std::size_t /*thread*/) {
      const int first = static_cast<int>(chunk) * chunk_size;
      for (int gaussian = first; gaussian < std::min(gaussians_, first + chunk_size); ++gaussian)
        body(gaussian, chunk);
    });
  }

  // After writing, the last chunk's cursors are the tiles' ends.
  [[nodiscard]] std::span<std::uint64_t> entries_of(const Tiling& tiling, std::size_t tile) const {
    const std::size_t* ends = cursors_ + static_cast<std::size_t>(chunks_ - 1) * tiling.tiles();
    const std::size_t begin = tile == 0 ? 0 : ends[tile - 1];
    return {entries_ + begin, entries_ + ends[tile]};
  }

  template <class Body>
  void for_each_tile(const Tiling& tiling, const Body& body) const {
    common::for_each_task(tiling.tiles(), [&](std::size_t tile, std::size_t thread) {
      body(TileWork{.columns = tiling.columns_of(static_cast<int>(tile)),
                    .rows = tiling.rows_of(static_cast<int>(tile)),
                    .entries = entries_of(tiling, tile),
                    .splats = splats_,
                    .planes = planes_ + thread * plane_floats(tiling),
                    .scalar = scalar_});
    });
  }

  template <class Sink>
  void project_all_backward(const Camera& camera, const Sink& sink) const {
    for_each_gaussian([&](int gaussian, std::size_t /*chunk*/) {
      splat::project_backward(sink.model, camera, gaussian, splats_[gaussian],
                              sums_ + std::size_t{sum_count} * gaussian, sink);
    });
  }

  Workload workload_;
  bool scalar_;
  int gaussians_;
  int chunks_;
  Splat* splats_;
  float* depths_;
  float* sums_ = nullptr;
  std::size_t* cursors_;  // By chunk and tile.
  float* planes_;
  std::uint64_t* entries_ = nullptr;
  std::size_t capacity_ = 0;
};

}  // namespace

void add_cpu_variants(tune::Problem& problem, const Workload& workload) {
  for (const bool scalar : {false, true}) {
    tune::kokkos_variant(problem, scalar ? "scalar" : "vector")
        .parameter("tile_width", {128, 64, 256})
        .parameter("tile_height", {32, 16, 64})
        .parameter("strips", {1, 4})
        .prepare([=](tune::Trial& setup) {
          const Camera& camera = workload.cameras.front();
          const Tiling frame{.width = camera.width,
                             .strip = {0, camera.height},
                             .tile_width = setup.parameter("tile_width"),
                             .tile_height = setup.parameter("tile_height")};
          return make_launch(setup, workload, frame,
                             std::make_shared<CpuRasterizer>(setup, workload, frame, scalar));
        });
  }
}

}  // namespace splat
