// A second plugin, all in Kokkos: the sum of a matrix's squares. One functor is tuned with tiles and with
// teams, on the host and, if Kokkos_ROOT names a Kokkos with CUDA, on the GPU.
#include <tune/kokkos_policies.hpp>
#include <tune/plugin.hpp>

namespace {

template <class Matrix>
struct SumOfSquares {
  using value_type = double;  // NOLINT(readability-identifier-naming): Kokkos looks for this name.
  Matrix matrix;

  // For an MDRangePolicy: one element.
  KOKKOS_FUNCTION void operator()(std::int64_t row, std::int64_t column, double& sum) const {
    const double value = matrix(row, column);
    sum += value * value;
  }

  // For a TeamPolicy: a team owns a row, and its threads and their vector lanes share the columns.
  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team, double& sum) const {
    double row_sum = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamVectorRange(team, matrix.extent_int(1)),
        [&](int column, double& part) { (*this)(team.league_rank(), column, part); }, row_sum);
    // Every thread now holds the row's sum, and only one may add it.
    Kokkos::single(Kokkos::PerTeam(team), [&] { sum += row_sum; });
  }
};

template <class Matrix>
SumOfSquares<Matrix> sum_of_squares(Matrix matrix) {
  return {matrix};
}

void describe(tune::Settings& settings) {
  settings.add("n", 1000, "Rows and columns", 1, 40000);
}

void open(tune::Problem& problem) {
  const int n = problem.setting<int>("n") + (problem.awkward() ? 13 : 0);
  const auto matrix = problem.input("matrix", problem.random<float>(static_cast<std::size_t>(n) * n));
  const auto sum = problem.output<double>("sum", 1);
  const auto reference = [values = problem.values(matrix)](std::size_t /*index*/) {
    double total = 0;
    for (const double value : values) total += value * value;
    return total;
  };
  // Tight enough to miss no element, and loose enough for any order of adding.
  problem.expect(sum, reference, {.relative = 1e-10});

  tune::KokkosVariants(problem, "tiles").tiles<2>().launch([=](const auto& run) {
    Kokkos::parallel_reduce(run.tiled(n, n), sum_of_squares(run.view(matrix, n, n)),
                            Kokkos::subview(run.view(sum), 0));
  });
  tune::KokkosVariants(problem, "teams").teams().launch([=](const auto& run) {
    run.with_teams(n, [&](const auto& policy) {
      Kokkos::parallel_reduce(policy, sum_of_squares(run.view(matrix, n, n)),
                              Kokkos::subview(run.view(sum), 0));
    });
  });
}

}  // namespace

TUNE_PLUGIN(.name = "starter_norm", .summary = "the sum of a matrix's squares", .describe = describe,
            .open = open)
