// The variants that call cuSOLVER's potrf and potrfBatched.
#include "plugins/cholesky/cuda/variants.hpp"
#include "plugins/common/toolkit.hpp"

#if __has_include(<cusolverDn.h>)
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

namespace cholesky {
namespace {

using Cusolver = common::LibraryContext<cusolverDnHandle_t>;

const Cusolver& cusolver() {
  static const Cusolver only(tune::ToolkitLibrary::cusolver, TUNE_SYMBOL(cusolverDnCreate));
  return only;
}

template <class T>
struct Potrf;

template <>
struct Potrf<float> {
  static constexpr auto workspace_size = TUNE_SYMBOL(cusolverDnSpotrf_bufferSize);
  static constexpr auto single = TUNE_SYMBOL(cusolverDnSpotrf);
  static constexpr auto batched = TUNE_SYMBOL(cusolverDnSpotrfBatched);
};

template <>
struct Potrf<double> {
  static constexpr auto workspace_size = TUNE_SYMBOL(cusolverDnDpotrf_bufferSize);
  static constexpr auto single = TUNE_SYMBOL(cusolverDnDpotrf);
  static constexpr auto batched = TUNE_SYMBOL(cusolverDnDpotrfBatched);
};

// A failed factorisation is left to the check: reading `info` would add a wait to the library's time.
template <class T>
tune::Launch prepare_single(tune::Trial& setup, const Workload<T>& workload, const Cusolver& solver) {
  const auto n = static_cast<int>(workload.shape.n);
  T* matrices = setup[workload.matrices];
  int size = 0;
  const auto workspace_size = solver.library.function(Potrf<T>::workspace_size);
  workspace_size(solver.handle, CUBLAS_FILL_MODE_LOWER, n, matrices, n, &size);
  T* workspace = setup.scratch<T>("workspace", size);
  int* info = setup.scratch<int>("info", 1);
  const auto potrf = solver.library.function(Potrf<T>::single);
  return [=, shape = workload.shape, handle = solver.handle](tune::Trial& /*trial*/) {
    for (std::size_t i = 0; i < shape.batch; ++i)
      potrf(handle, CUBLAS_FILL_MODE_LOWER, n, matrices + i * shape.each(), n, workspace, size, info);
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
  const auto potrf = solver.library.function(Potrf<T>::batched);
  return [=, handle = solver.handle](tune::Trial& /*trial*/) {
    for (std::size_t first = 0; first < shape.batch; first += per_launch) {
      const auto count = static_cast<int>(std::min(per_launch, shape.batch - first));
      potrf(handle, CUBLAS_FILL_MODE_LOWER, n, table + first, n, info, count);
    }
  };
}

}  // namespace

template <class T>
void add_vendor_variants(tune::Problem& problem, const Workload<T>& workload) {
  if (!common::has_library_for_variants(problem, tune::ToolkitLibrary::cusolver)) return;
  const auto complete = [&](tune::Variant& variant, auto prepare) {
    variant.start([](tune::ConfiguredStage& /*stage*/) { cusolver(); }).prepare([=](tune::Trial& setup) {
      const Cusolver& solver = cusolver();
      const auto set_stream = solver.library.function(TUNE_SYMBOL(cusolverDnSetStream));
      set_stream(solver.handle, static_cast<cudaStream_t>(setup.stream()));
      return prepare(setup, workload, solver);
    });
  };
  if (workload.shape.batch == 1) complete(problem.variant("cuda", "cusolver_single"), prepare_single<T>);
  complete(batched_variant(problem, "cusolver_batched", workload.shape), prepare_batched<T>);
  if (workload.shape.batch > 1) complete(problem.variant("cuda", "cusolver_single"), prepare_single<T>);
}

}  // namespace cholesky
#else
template <class T>
void cholesky::add_vendor_variants(tune::Problem& problem, const Workload<T>& /*workload*/) {
  common::note_missing_header(problem, "cusolverDn.h");
}
#endif

template void cholesky::add_vendor_variants(tune::Problem&, const cholesky::Workload<float>&);
template void cholesky::add_vendor_variants(tune::Problem&, const cholesky::Workload<double>&);
