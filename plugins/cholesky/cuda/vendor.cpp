// cuSOLVER's potrf and potrfBatched. The prototypes are those of cusolverDn.h.
#include <cuda_runtime_api.h>

#include "plugins/cholesky/cuda/variants.hpp"
#include "plugins/common/toolkit.hpp"

namespace cholesky {
namespace {

constexpr int lower_triangle = 0;
constexpr const char* cusolver_file = CUDART_VERSION >= 13000 ? "libcusolver.so.12" : "libcusolver.so.11";

using Cusolver = common::LibraryContext;

const Cusolver& cusolver(const std::filesystem::path& path) {
  static const Cusolver only(path, "cusolverDnCreate");
  return only;
}

template <class T>
constexpr const char* by_type(const char* for_float, const char* for_double) {
  return std::is_same_v<T, float> ? for_float : for_double;
}

// A failed factorisation is left to the check: reading `info` would add a wait to the library's time.
template <class T>
tune::Launch prepare_single(tune::Trial& setup, const Workload<T>& workload, const Cusolver& solver) {
  const auto n = static_cast<int>(workload.shape.n);
  T* matrices = setup[workload.matrices];
  int size = 0;
  solver.library.call(by_type<T>("cusolverDnSpotrf_bufferSize", "cusolverDnDpotrf_bufferSize"), solver.handle,
                      lower_triangle, n, matrices, n, &size);
  T* workspace = setup.scratch<T>("workspace", size);
  int* info = setup.scratch<int>("info", 1);
  const auto potrf = solver.library.function<void*, int, int, T*, int, T*, int, int*>(
      by_type<T>("cusolverDnSpotrf", "cusolverDnDpotrf"));
  return [=, shape = workload.shape, handle = solver.handle](tune::Trial& /*trial*/) {
    for (std::size_t i = 0; i < shape.batch; ++i)
      potrf(handle, lower_triangle, n, matrices + i * shape.each(), n, workspace, size, info);
  };
}

template <class T>
tune::Launch prepare_batched(tune::Trial& setup, const Workload<T>& workload, const Cusolver& solver) {
  const Shape shape = workload.shape;
  const auto n = static_cast<int>(shape.n);
  const std::size_t per_launch = matrices_per_launch(setup, shape);
  std::vector<T*> addresses(shape.batch, setup[workload.matrices]);
  for (std::size_t i = 0; i < shape.batch; ++i) addresses[i] += i * shape.each();
  T** table = setup.persistent<T*>("addresses", shape.batch);
  cudaMemcpy(static_cast<void*>(table), static_cast<const void*>(addresses.data()), shape.batch * sizeof(T*),
             cudaMemcpyHostToDevice);
  int* info = setup.scratch<int>("info", per_launch);
  const auto potrf = solver.library.function<void*, int, int, T**, int, int*, int>(
      by_type<T>("cusolverDnSpotrfBatched", "cusolverDnDpotrfBatched"));
  return [=, handle = solver.handle](tune::Trial& /*trial*/) {
    for (std::size_t first = 0; first < shape.batch; first += per_launch) {
      potrf(handle, lower_triangle, n, table + first, n, info,
            static_cast<int>(std::min(per_launch, shape.batch - first)));
    }
  };
}

}  // namespace

template <class T>
void add_vendor_variants(tune::Problem& problem, const Workload<T>& workload) {
  const auto path = common::library_for_variants(problem, cusolver_file);
  if (!path) return;
  const auto complete = [&](tune::Variant& variant, auto prepare) {
    variant.start([=](tune::ConfiguredStage& /*stage*/) { cusolver(*path); })
        .prepare([=](tune::Trial& setup) {
          const Cusolver& solver = cusolver(*path);
          solver.library.call("cusolverDnSetStream", solver.handle, setup.stream());
          return prepare(setup, workload, solver);
        });
  };
  if (workload.shape.batch == 1) complete(problem.variant("cuda", "cusolver_single"), prepare_single<T>);
  complete(batched_variant(problem, "cusolver_batched", workload.shape), prepare_batched<T>);
  if (workload.shape.batch > 1) complete(problem.variant("cuda", "cusolver_single"), prepare_single<T>);
}

template void add_vendor_variants(tune::Problem&, const Workload<float>&);
template void add_vendor_variants(tune::Problem&, const Workload<double>&);

}  // namespace cholesky
