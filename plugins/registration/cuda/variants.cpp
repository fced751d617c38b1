// Declares the three searches and their spaces.
#include "plugins/registration/cuda/variants.hpp"

#include <fmt/core.h>

#include "plugins/common/cuda/sorter.hpp"
#include "plugins/registration/cuda/kernels.hpp"
#include "plugins/registration/launch.hpp"

namespace registration {
namespace {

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
        const Steps steps{[](const tune::Trial& trial, const Search& search, float* edges) {
                            gather_edges(search, edges, trial.stream());
                          },
                          [](const tune::Trial& trial, const Alignment& alignment, bool start) {
                            move_sources(alignment, start, trial.stream());
                          }};
        return make_launch(setup, workload, clouds, make_searcher(setup, workload, clouds), steps);
      });
}

Searcher by_matrix(tune::Trial& setup, const Workload& workload, int clouds) {
  auto* distances = setup.scratch<float>(
      "distances", static_cast<std::size_t>(clouds) * workload.points * workload.target_points);
  return [=, block = setup.parameter("block")](tune::Trial& trial, const Search& search) {
    trial.step("distances");
    write_distances(search, distances, trial.stream());
    trial.step("select");
    select_nearest(search, distances, block, trial.stream());
  };
}

Searcher by_tiles(tune::Trial& setup, const Workload& /*workload*/, int /*clouds*/) {
  return [block = setup.parameter("block"), queries = setup.parameter("queries_per_thread"),
          tile = setup.parameter("tile"),
          buffers = setup.parameter("buffers")](tune::Trial& trial, const Search& search) {
    trial.step("search");
    search_fused(search, block, queries, tile, buffers, trial.stream());
  };
}

Searcher by_index(tune::Trial& setup, const Workload& workload, int clouds) {
  const Index targets = make_index(setup, "target", clouds, workload.target_points, warp_lanes);
  const Index queries =
      workload.op == Op::icp ? make_index(setup, "source", clouds, workload.points, warp_lanes) : targets;
  Box* bounds = setup.scratch<Box>("bounds", clouds);
  common::Sorter sorter;
  sorter.reserve(setup, static_cast<std::size_t>(clouds) * std::max(workload.points, workload.target_points));
  return [=, block = setup.parameter("block")](tune::Trial& trial, const Search& search) mutable {
    const auto build = [&](const Clouds& some, const Index& index) {
      trial.step("index");
      const auto cloud_bits = static_cast<int>(std::bit_width(some.count - 1U));
      const int bits = std::min(curve_bits(some.points), (31 - cloud_bits) / 3);
      write_curve_keys(some, bits, bounds, sorter.keys(), sorter.values(), trial.stream());
      sorter.sort(static_cast<std::size_t>(some.count) * some.points, cloud_bits + 3 * bits);
      fill_index(some, sorter.values(), index, trial.stream());
    };
    if (!search.repeat) build(search.targets, targets);
    if (!search.repeat && !search.within_itself()) build(search.queries, queries);
    trial.step("search");
    search_index(search, queries, targets, block, trial.stream());
  };
}

}  // namespace

void add_cuda_variants(tune::Problem& problem, const Workload& workload) {
  // The default is the baseline, except for ICP, where two scans' matrix would not fit.
  if (workload.op == Op::icp) add_variant(problem, "index", workload, by_index);
  add_variant(problem, "matrix", workload, by_matrix);
  add_variant(problem, "fused", workload, by_tiles)
      .parameter("queries_per_thread", workload.k <= 32 ? std::vector{2, 1} : std::vector{1})
      .parameter("tile", {32, 64, 128, 512})
      .parameter("buffers", {2, 1})
      .constraint(fmt::format("4 * ({} * tile * buffers + 32 * block) <= 49152", workload.channels));
  if (workload.op != Op::icp && workload.channels == 3) add_variant(problem, "index", workload, by_index);
}

}  // namespace registration
