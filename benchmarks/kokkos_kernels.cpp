// Ten kernels whose best tiles differ, for kokkos-search-benchmark: kokkos-kernels [SIZE [STEPS]]
//
// All values are small whole numbers, so the checksum is exact in any order.
#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstdio>
#include <string>

namespace {

using Plane = Kokkos::View<float**>;
using Volume = Kokkos::View<float***>;
using Range2 = Kokkos::MDRangePolicy<Kokkos::Rank<2>>;
using Range3 = Kokkos::MDRangePolicy<Kokkos::Rank<3>>;

template <class View>
void fill(const View& view) {
  float* const values = view.data();
  Kokkos::parallel_for(
      "fill", view.size(), KOKKOS_LAMBDA(std::size_t i) { values[i] = static_cast<float>(i % 13); });
}

template <class View>
double sum_of(const View& view) {
  const float* const values = view.data();
  double sum = 0;
  Kokkos::parallel_reduce(
      "sum", view.size(), KOKKOS_LAMBDA(std::size_t i, double& part) { part += values[i]; }, sum);
  return sum;
}

void step_planes(const Plane& in, const Plane& out, int n) {
  const Range2 all({0, 0}, {n, n});
  const Range2 inner({2, 2}, {n - 2, n - 2});
  Kokkos::parallel_for("scale", all, KOKKOS_LAMBDA(int i, int j) { out(i, j) = 2 * in(i, j); });
  Kokkos::parallel_for("gather", all, KOKKOS_LAMBDA(int i, int j) { out(i, j) += in(j, i); });
  Kokkos::parallel_for("scatter", all, KOKKOS_LAMBDA(int i, int j) { out(j, i) += in(i, j); });
  Kokkos::parallel_for("columns", all, KOKKOS_LAMBDA(int i, int j) { out(j, i) += in(j, i); });
  Kokkos::parallel_for(
      "five points", inner, KOKKOS_LAMBDA(int i, int j) {
        out(i, j) += in(i - 1, j) + in(i + 1, j) + in(i, j - 1) + in(i, j + 1) - 4 * in(i, j);
      });
  Kokkos::parallel_for(
      "wide cross", inner, KOKKOS_LAMBDA(int i, int j) {
        out(i, j) += in(i - 2, j) + in(i + 2, j) + in(j, i - 2) + in(j, i + 2);
      });
  Kokkos::parallel_for(
      "product", Range2({0, 0}, {n / 4, n / 4}), KOKKOS_LAMBDA(int i, int j) {
        float sum = 0;
        for (int k = 0; k < 16; ++k) sum += in(i, k) * in(j, k);
        out(i, j) += sum;
      });
}

void step_volumes(const Volume& in, const Volume& out, int n) {
  const Range3 all({0, 0, 0}, {n, n, n});
  Kokkos::parallel_for("rotate", all, KOKKOS_LAMBDA(int i, int j, int k) { out(i, j, k) = in(k, i, j); });
  Kokkos::parallel_for("reverse", all, KOKKOS_LAMBDA(int i, int j, int k) { out(i, j, k) += in(k, j, i); });
  Kokkos::parallel_for(
      "seven points", Range3({1, 1, 1}, {n - 1, n - 1, n - 1}), KOKKOS_LAMBDA(int i, int j, int k) {
        out(i, j, k) += in(i - 1, j, k) + in(i + 1, j, k) + in(i, j - 1, k) + in(i, j + 1, k) +
                        in(i, j, k - 1) + in(i, j, k + 1);
      });
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const int side = argc > 1 ? std::stoi(argv[1]) : 1000;
  const int steps = argc > 2 ? std::stoi(argv[2]) : 10;
  const auto edge = static_cast<int>(std::lround(std::cbrt(static_cast<double>(side) * side)));
  const Plane plane_in("plane in", side, side);
  const Plane plane_out("plane out", side, side);
  const Volume volume_in("volume in", edge, edge, edge);
  const Volume volume_out("volume out", edge, edge, edge);
  fill(plane_in);
  fill(volume_in);
  for (int step = 0; step < steps; ++step) {
    step_planes(plane_in, plane_out, side);
    step_volumes(volume_in, volume_out, edge);
  }
  std::printf("checksums %.0f %.0f\n", sum_of(plane_out), sum_of(volume_out));
}
