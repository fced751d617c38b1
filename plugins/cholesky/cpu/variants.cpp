// A loop over LAPACK's potrf, and a kernel with a matrix in each vector lane.
#include "plugins/cholesky/cpu/variants.hpp"

#include <cblas.h>
#include <tune/kokkos.hpp>

#include "plugins/cholesky/cpu/lanes.hpp"
#include "plugins/common/host_device.hpp"
#include "plugins/common/tasks.hpp"

// NOLINTBEGIN(readability-identifier-naming): LAPACK's names.
extern "C" {
void spotrf_(const char* triangle, const blasint* n, float* a, const blasint* pitch, blasint* info);
void dpotrf_(const char* triangle, const blasint* n, double* a, const blasint* pitch, blasint* info);
}
// NOLINTEND(readability-identifier-naming)

namespace cholesky {
namespace {

constexpr std::size_t max_lanes_order = 256;  // Past this, a thread's matrices outgrow its cache.
constexpr std::size_t large_batch = 1024;     // From here on, the largest tasks are the default.

template <class T>
bool potrf(std::size_t n, T* a) {
  const auto order = static_cast<blasint>(n);
  blasint info = 0;
  if constexpr (std::is_same_v<T, float>) {
    spotrf_("L", &order, a, &order, &info);
  } else {
    dpotrf_("L", &order, a, &order, &info);
  }
  return info == 0;
}

template <class T>
void add_lapack(tune::Problem& problem, const Workload<T>& workload) {
  const Shape shape = workload.shape;
  std::vector task_sizes{1, 8, 64};
  if (shape.batch >= large_batch) task_sizes = {64, 8, 1};
  tune::kokkos_variant(problem, "lapack")
      .parameter("matrices_per_task", task_sizes)
      .constraint("matrices_per_task <= " + std::to_string(batch_for_constraints(problem, shape)))
      .prepare([=](tune::Trial& setup) -> tune::Launch {
        const auto per_task = setup.parameter<std::size_t>("matrices_per_task");
        const std::size_t tasks = common::ceil_div(shape.batch, per_task);
        // A lone task has all threads. Within a loop, OpenBLAS's OpenMP build takes just one by itself.
        const bool follows_openmp = openblas_get_parallel() == OPENBLAS_OPENMP;
        int blas_threads = 1;
        if (tasks == 1 || follows_openmp) blas_threads = setup.parameter("threads");
        openblas_set_num_threads(blas_threads);
        setup.note(std::string("lapack is OpenBLAS with its kernels for ") + openblas_get_corename());
        return [=](tune::Trial& trial) {
          T* matrices = trial[workload.matrices];
          std::atomic<bool> failed = false;
          common::for_each_task(tasks, [&](std::size_t task, std::size_t /*thread*/) {
            const std::size_t end = std::min(shape.batch, (task + 1) * per_task);
            for (std::size_t i = task * per_task; i < end; ++i) {
              if (!potrf(shape.n, matrices + i * shape.each())) failed = true;
            }
          });
          if (failed) throw tune::Wrong("potrf met a pivot that is not positive");
        };
      });
}

template <class T>
void add_lanes(tune::Problem& problem, const Workload<T>& workload) {
  const Shape shape = workload.shape;
  tune::kokkos_variant(problem, "lanes")
      .parameter("matrices_per_task", {64, 16, 32, 128, 256})
      .parameter("panel", {4, 1, 2})
      .prepare([=](tune::Trial& setup) -> tune::Launch {
        const auto per_task = setup.parameter<std::size_t>("matrices_per_task");
        const int panel = setup.parameter("panel");
        const Strips strips(shape.n);
        const std::size_t per_thread = strips.bytes() / sizeof(T);
        T* scratch = setup.scratch<T>("interleaved", per_thread * setup.parameter("threads"));
        return [=](tune::Trial& trial) {
          T* matrices = trial[workload.matrices];
          const std::size_t tasks = common::ceil_div(shape.batch, per_task);
          common::for_each_task(tasks, [&](std::size_t task, std::size_t thread) {
            const std::size_t first = task * per_task;
            const std::size_t count = std::min(per_task, shape.batch - first);
            factor_in_lanes(matrices + first * shape.each(), strips, count, panel,
                            scratch + thread * per_thread);
          });
        };
      });
}

}  // namespace

template <class T>
void add_cpu_variants(tune::Problem& problem, const Workload<T>& workload) {
  add_lapack(problem, workload);
  if (workload.shape.n <= max_lanes_order) add_lanes(problem, workload);
}

template void add_cpu_variants(tune::Problem&, const Workload<float>&);
template void add_cpu_variants(tune::Problem&, const Workload<double>&);

}  // namespace cholesky
