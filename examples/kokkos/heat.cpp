// An ordinary Kokkos program, which knows nothing of Truetune: heat [SIZE [STEPS]]
//
// Heat spreads through a plate whose conductivity is stored by columns. It prints a checksum of the
// temperatures.
#include <Kokkos_Core.hpp>
#include <cstdio>
#include <string>

namespace {

using Grid = Kokkos::View<float**, Kokkos::LayoutRight>;
using Range = Kokkos::MDRangePolicy<Kokkos::Rank<2>>;

double simulate(int size, int steps) {
  const Grid heat("heat", size, size);
  const Grid flow("flow", size, size);
  const Grid by_columns("conductivity", size, size);
  Kokkos::parallel_for(
      "start", Range({0, 0}, {size, size}), KOKKOS_LAMBDA(int i, int j) {
        heat(i, j) = static_cast<float>((i * 7 + j * 3) % 16);
        by_columns(i, j) = 0.1F + 0.01F * static_cast<float>((i + j) % 8);
      });
  const Range inner({1, 1}, {size - 1, size - 1});
  for (int step = 0; step < steps; ++step) {
    Kokkos::parallel_for(
        "stencil", inner, KOKKOS_LAMBDA(int i, int j) {
          flow(i, j) = heat(i - 1, j) + heat(i + 1, j) + heat(i, j - 1) + heat(i, j + 1) - 4 * heat(i, j);
        });
    Kokkos::parallel_for(
        "update", inner, KOKKOS_LAMBDA(int i, int j) { heat(i, j) += by_columns(j, i) * flow(i, j); });
  }
  double sum = 0;
  Kokkos::parallel_reduce(
      "checksum", size,
      KOKKOS_LAMBDA(int i, double& part) {
        for (int j = 0; j < size; ++j) part += heat(i, j) * heat(i, j);
      },
      sum);
  return sum;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const int size = argc > 1 ? std::stoi(argv[1]) : 2048;
  const int steps = argc > 2 ? std::stoi(argv[2]) : 10;
  std::printf("checksum %.6f\n", simulate(size, steps));
}
