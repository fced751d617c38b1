// Declares the spaces of the three kernels.
#include "plugins/cholesky/cuda/variants.hpp"

#include <fmt/core.h>

#include "plugins/cholesky/cuda/kernels.hpp"
#include "plugins/common/host_device.hpp"

namespace cholesky {
namespace {

// Calls `factor` for each launch's share of the batch.
template <class T, class Factor>
tune::Launch in_launches(tune::Trial& setup, const Workload<T>& workload, Factor factor) {
  const Shape shape = workload.shape;
  const std::size_t per_launch = matrices_per_launch(setup, shape);
  return [=, matrices = setup[workload.matrices], stream = setup.stream()](tune::Trial& /*trial*/) {
    for (std::size_t first = 0; first < shape.batch; first += per_launch) {
      factor(Batch<T>{matrices + first * shape.each(), static_cast<int>(shape.n),
                      static_cast<unsigned>(std::min(per_launch, shape.batch - first)), stream});
    }
  };
}

std::vector<int> fitting(std::vector<int> values, int (*max_order)(int), Shape shape) {
  std::erase_if(values, [&](int value) { return std::cmp_less(max_order(value), shape.n); });
  return values;
}

template <class T>
void add_warp(tune::Problem& problem, const Workload<T>& workload) {
  const std::vector<int> lanes = fitting({8, 16, 32, 4}, max_warp_order, workload.shape);
  if (lanes.empty()) return;
  batched_variant(problem, "warp", workload.shape)
      .parameter("lanes", lanes)
      .parameter("matrices_per_block", {8, 1, 2, 4, 16, 32, 64})
      .constraint("32 <= lanes * matrices_per_block <= 256")
      .prepare([=](tune::Trial& setup) {
        return in_launches(
            setup, workload,
            [width = setup.parameter("lanes"), per_block = setup.parameter("matrices_per_block")](
                const Batch<T>& batch) { factor_in_warps(batch, width, per_block); });
      });
}

template <class T>
void add_block(tune::Problem& problem, const Workload<T>& workload) {
  const std::vector<int> sides = fitting({16, 8}, max_block_order<T>, workload.shape);
  if (sides.empty()) return;
  batched_variant(problem, "block", workload.shape).parameter("side", sides).prepare([=](tune::Trial& setup) {
    return in_launches(setup, workload, [side = setup.parameter("side")](const Batch<T>& batch) {
      factor_in_blocks(batch, side);
    });
  });
}

template <class T>
void add_blocked(tune::Problem& problem, const Workload<T>& workload) {
  batched_variant(problem, "blocked", workload.shape)
      .parameter("side", {16, 8})
      .parameter("panel", {64, 32, 128})
      .constraint(fmt::format("4 * side <= panel <= min(8 * side, {})", 512 / sizeof(T)))
      .prepare([=](tune::Trial& setup) {
        const int side = setup.parameter("side");
        const int panel = setup.parameter("panel");
        const auto panels = common::ceil_div<std::size_t>(workload.shape.n, panel);
        auto* counters =
            setup.scratch<unsigned>("counters", 1 + panels * matrices_per_launch(setup, workload.shape));
        return in_launches(setup, workload,
                           [=](const Batch<T>& batch) { factor_in_tiles(batch, side, panel, counters); });
      });
}

}  // namespace

tune::Variant& batched_variant(tune::Problem& problem, const char* name, Shape shape) {
  return problem.variant("cuda", name)
      .parameter("matrices_per_launch", {0, 256, 1024, 4096})
      .constraint(fmt::format("matrices_per_launch < {}", problem.for_job() ? max_elements : shape.batch));
}

std::size_t matrices_per_launch(const tune::Trial& trial, Shape shape) {
  const auto asked = trial.parameter<std::size_t>("matrices_per_launch");
  return std::min({asked == 0 ? shape.batch : asked, shape.batch, std::size_t{1} << 30});
}

template <class T>
void add_cuda_variants(tune::Problem& problem, const Workload<T>& workload) {
  add_vendor_variants(problem, workload);
  add_warp(problem, workload);
  add_block(problem, workload);
  add_blocked(problem, workload);
}

template void add_cuda_variants(tune::Problem&, const Workload<float>&);
template void add_cuda_variants(tune::Problem&, const Workload<double>&);

}  // namespace cholesky
