// Declares the buffer, the work and the check.
#include "plugins/cholesky/workload.hpp"

#include "plugins/cholesky/reference.hpp"

namespace cholesky {

template <class T>
Workload<T> declare_workload(tune::Problem& problem, Shape shape, std::vector<T> values,
                             const std::string& origin) {
  const tune::Output<T> matrices = problem.in_out("matrices", std::move(values));
  const auto n = static_cast<double>(shape.n);
  const auto batch = static_cast<double>(shape.batch);
  const double flops = batch * n * (n + 1) * (2 * n + 1) / 6;
  const double bytes = batch * n * (n + 1) * sizeof(T);  // The lower triangle is read and written.
  problem.work(flops, bytes);
  const std::span<const T> given = problem.initial_values(matrices);
  problem.check(
      [=] {
        if (!origin.empty()) require_positive_definite(shape, given, origin);
        return std::vector<char>();
      },
      [=, random = origin.empty()](tune::Outputs& outputs, std::span<const char> /*nothing*/) {
        const double error = check_factors(shape, given, outputs[matrices], random);
        outputs.metric("backward_error", error);
        outputs.metric("limit_used", error / error_limit<T>(shape.n, random));
      });
  return {.shape = shape, .matrices = matrices};
}

template Workload<float> declare_workload(tune::Problem&, Shape, std::vector<float>, const std::string&);
template Workload<double> declare_workload(tune::Problem&, Shape, std::vector<double>, const std::string&);

}  // namespace cholesky
