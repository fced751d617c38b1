// Declares the three searches and their spaces.
#include "plugins/registration/cuda/variants.hpp"

#include <fmt/core.h>

#include "plugins/common/cuda/sorter.hpp"
#include "plugins/registration/cuda/kernels.hpp"
#include "plugins/registration/launch.hpp"

namespace registration {
namespace {

constexpr int max_shared_bytes = 48 * 1024;  // What a block gets without opting in to more.
constexpr int max_key_bits = 31;
constexpr int max_k_for_two_queries = 32;  // Two longer lists would not fit in the registers.

using MakeSearcher = Searcher (*)(tune::Trial&, const Workload&, int clouds);

// clouds_per_launch = 0 means all.
tune::Variant& add_variant(tune::Problem& problem, const char* name, const Workload& workload,
                           MakeSearcher make_searcher) {
  return problem.variant("cuda", name)
      .parameter("clouds_per_launch", {0, 1, 4, 16})
      .parameter("block", {256, 32, 64, 128})
      .constraint(fmt::format("clouds_per_launch < {}", problem.for_job() ? INT32_MAX : workload.clouds))
      .prepare([=](tune::Trial& setup) {
        const int asked = setup.parameter("clouds_per_launch");
        const int clouds = asked == 0 ? workload.clouds : std::min(asked, workload.clouds);
        const Steps steps{.gather_edges = [](const tune::Trial& trial, const Search& search,
                                             float* edges) { gather_edges(search, edges, trial.stream()); },
                          .move_sources = [](const tune::Trial& trial, const Alignment& alignment,
                                             bool start) { move_sources(alignment, start, trial.stream()); }};
        return make_launch(setup, workload, clouds, make_searcher(setup, workload, clouds), steps);
      });
}

Searcher matrix_searcher(tune::Trial& setup, const Workload& workload, int clouds) {
  auto* distances = setup.scratch<float>(
      "distances", static_cast<std::size_t>(clouds) * workload.points * workload.target_points);
  return [=, block = setup.parameter("block")](tune::Trial& trial, const Search& search) {
    trial.step("distances");
    write_distances(search, distances, trial.stream());
    trial.step("select");
    select_nearest(search, distances, block, trial.stream());
  };
}

Searcher fused_searcher(tune::Trial& setup, const Workload& /*workload*/, int /*clouds*/) {
  const int block = setup.parameter("block");
  const int queries = setup.parameter("queries_per_thread");
  const int tile = setup.parameter("tile");
  const int buffers = setup.parameter("buffers");
  return [=](tune::Trial& trial, const Search& search) {
    trial.step("search");
    search_fused(search, block, queries, tile, buffers, trial.stream());
  };
}

Searcher index_searcher(tune::Trial& setup, const Workload& workload, int clouds) {
  const Index targets = make_index(setup, "target", clouds, workload.target_points, warp_lanes);
  Index queries = targets;
  if (workload.op == Op::icp) queries = make_index(setup, "source", clouds, workload.points, warp_lanes);
  Box* bounds = setup.scratch<Box>("bounds", clouds);
  common::Sorter sorter;
  sorter.reserve(setup, static_cast<std::size_t>(clouds) * std::max(workload.points, workload.target_points));
  return [=, block = setup.parameter("block")](tune::Trial& trial, const Search& search) mutable {
    const auto build = [&](const Clouds& batch, const Index& index) {
      trial.step("index");
      const auto cloud_bits = static_cast<int>(std::bit_width(batch.count - 1U));
      const int bits = std::min(hilbert_bits(batch.points), (max_key_bits - cloud_bits) / 3);
      write_hilbert_keys(batch, bits, bounds, sorter.keys(), sorter.values(), trial.stream());
      sorter.sort(static_cast<std::size_t>(batch.count) * batch.points, cloud_bits + 3 * bits);
      fill_index(batch, sorter.values(), index, trial.stream());
    };
    if (!search.warm_start) {
      build(search.targets, targets);
      if (!search.is_self_search()) build(search.queries, queries);
    }
    trial.step("search");
    search_index(search, queries, targets, block, trial.stream());
  };
}

}  // namespace

void add_cuda_variants(tune::Problem& problem, const Workload& workload) {
  // The default is the baseline, except for ICP, where two scans' matrix would not fit.
  if (workload.op == Op::icp) add_variant(problem, "index", workload, index_searcher);
  add_variant(problem, "matrix", workload, matrix_searcher);
  add_variant(problem, "fused", workload, fused_searcher)
      .parameter("queries_per_thread",
                 workload.k <= max_k_for_two_queries ? std::vector{2, 1} : std::vector{1})
      .parameter("tile", {32, 64, 128, 512})
      .parameter("buffers", {2, 1})
      .constraint(
          fmt::format("4 * ({} * tile * buffers + 32 * block) <= {}", workload.channels, max_shared_bytes));
  if (workload.op != Op::icp && workload.channels == 3)
    add_variant(problem, "index", workload, index_searcher);
}

}  // namespace registration
