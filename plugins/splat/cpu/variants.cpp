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

constexpr int max_pieces = 128;

class CpuRasterizer : public Rasterizer {
 public:
  CpuRasterizer(tune::Trial& setup, const Workload& workload, const Tiling& frame, bool scalar)
      : workload_(workload),
        scalar_(scalar),
        gaussians_(workload.shape.gaussians),
        pieces_(std::min(max_pieces, common::ceil_div(gaussians_, 1024))),
        splats_(setup.scratch<Splat>("splats", gaussians_)),
        depths_(setup.scratch<float>("depths", gaussians_)),
        sums_(workload.op == Op::render ? nullptr
                                        : setup.scratch<float>("sums", std::size_t{sum_count} * gaussians_)),
        places_(setup.scratch<std::size_t>("places", static_cast<std::size_t>(pieces_) * frame.tiles())),
        planes_(setup.scratch<float>("planes", plane_room(frame) * common::thread_count())) {}

  const std::uint8_t* begin_view(tune::Trial& trial, int view, double* record) override {
    std::fill_n(record, record_numbers, 0.0);
    return trial[workload_.photos] + view * workload_.picture_size();
  }

  void project(tune::Trial& trial, const Model& model, const Camera& camera) override {
    trial.step("project");
    for_each_gaussian([&](int gaussian, std::size_t /*piece*/) {
      splats_[gaussian] = splat::project(model, camera, gaussian);
      depths_[gaussian] = camera.depth_of(model, gaussian);
    });
  }

  // Each piece of the Gaussians counts its entries in each tile, and then writes them to places of its own.
  void bin(tune::Trial& trial, const Tiling& tiling) override {
    trial.step("bin");
    const std::size_t tiles = tiling.tiles();
    const auto visit = [&](bool write) {
      for_each_gaussian([&](int gaussian, std::size_t piece) {
        tiling.for_each_run(splats_[gaussian], [&](const Span& run) {
          for (int tile = run.first; tile < run.end; ++tile) {
            const std::size_t place = places_[piece * tiles + tile]++;
            if (write)
              entries_[place] =
                  std::uint64_t{std::bit_cast<std::uint32_t>(depths_[gaussian])} << 32 | gaussian;
          }
        });
      });
    };
    std::fill_n(places_, pieces_ * tiles, 0);
    visit(false);
    std::size_t total = 0;
    for (std::size_t tile = 0; tile < tiles; ++tile) {
      for (int piece = 0; piece < pieces_; ++piece)
        total += std::exchange(places_[piece * tiles + tile], total);
    }
    if (total > room_) {
      room_ = total + total / 8;
      entries_ = trial.scratch<std::uint64_t>("entries", room_);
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

  void blend_back(const Tiling& tiling, const Canvas& canvas, bool first) override {
    if (first)
      for_each_gaussian([&](std::size_t gaussian, std::size_t /*piece*/) {
        std::fill_n(sums_ + gaussian * sum_count, sum_count, 0.0F);
      });
    for_each_tile(tiling, [&](const TileWork& work) {
      const Tally tally = blend_tile_back(work, canvas, sums_);
      if (canvas.record == nullptr) return;
      std::atomic_ref(canvas.record[loss_at]) += tally.loss;
      std::atomic_ref(canvas.record[checksum_at]) += static_cast<double>(tally.checksum);
    });
  }

  void project_back(const Camera& camera, const Store& sink) override { project_all_back(camera, sink); }
  void project_back(const Camera& camera, const Adam& sink) override { project_all_back(camera, sink); }

 private:
  template <class Body>
  void for_each_gaussian(const Body& body) const {
    const int each = common::ceil_div(gaussians_, pieces_);
    common::for_each_task(pieces_, [&](std::size_t piece, std::size_t /*thread*/) {
      const int first = static_cast<int>(piece) * each;
      for (int gaussian = first; gaussian < std::min(gaussians_, first + each); ++gaussian)
        body(gaussian, piece);
    });
  }

  // The last piece's places have become the tiles' ends.
  [[nodiscard]] std::span<std::uint64_t> entries_of(const Tiling& tiling, std::size_t tile) const {
    const std::size_t* ends = places_ + static_cast<std::size_t>(pieces_ - 1) * tiling.tiles();
    return {entries_ + (tile == 0 ? 0 : ends[tile - 1]), entries_ + ends[tile]};
  }

  template <class Body>
  void for_each_tile(const Tiling& tiling, const Body& body) const {
    common::for_each_task(tiling.tiles(), [&](std::size_t tile, std::size_t thread) {
      body(TileWork{tiling.columns_of(static_cast<int>(tile)), tiling.rows_of(static_cast<int>(tile)),
                    entries_of(tiling, tile), splats_, planes_ + thread * plane_room(tiling), scalar_});
    });
  }

  template <class Sink>
  void project_all_back(const Camera& camera, const Sink& sink) const {
    for_each_gaussian([&](int gaussian, std::size_t /*piece*/) {
      splat::project_back(sink.model, camera, gaussian, splats_[gaussian],
                          sums_ + std::size_t{sum_count} * gaussian, sink);
    });
  }

  Workload workload_;
  bool scalar_;
  int gaussians_;
  int pieces_;
  Splat* splats_;
  float* depths_;
  float* sums_;
  std::size_t* places_;  // By piece and tile.
  float* planes_;
  std::uint64_t* entries_ = nullptr;
  std::size_t room_ = 0;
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
          const Tiling frame{camera.width,
                             {0, camera.height},
                             setup.parameter("tile_width"),
                             setup.parameter("tile_height")};
          return make_launch(setup, workload, frame,
                             std::make_shared<CpuRasterizer>(setup, workload, frame, scalar));
        });
  }
}

}  // namespace splat
