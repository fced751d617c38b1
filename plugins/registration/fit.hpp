// The rigid motion that best takes source points to their matches.
//
// Horn, "Closed-form solution of absolute orientation using unit quaternions", JOSA A 4, 1987.
#pragma once

#include <cmath>

#include "plugins/registration/spatial_index.hpp"

// NOLINTBEGIN(*-avoid-c-arrays): device code cannot call std::array's members.
namespace registration {

// A pose is the first three rows of a 4 x 4 matrix, in row-major order.
constexpr int pose_columns = 4;
constexpr int pose_size = 3 * pose_columns;

constexpr int min_matches = 3;  // Fewer do not determine a pose.

TUNE_HOST_DEVICE void set_identity(double* pose) {
  for (int i = 0; i < pose_size; ++i) {
    const bool on_diagonal = i % (pose_columns + 1) == 0;
    pose[i] = on_diagonal ? 1 : 0;
  }
}

// The sum of the outer products (source, 1) (target, 1)' over the matches. Its last column holds the sum of
// the sources, its last row that of the targets, and its corner their number.
struct MatchSums {
  static constexpr int size = 16;
  double sums[4][4] = {};

  // The elements in row-major order.
  TUNE_HOST_DEVICE double& operator[](int i) { return sums[i / 4][i % 4]; }

  TUNE_HOST_DEVICE void add(const Point& source, const Point& target) {
    const double from[4] = {source.x, source.y, source.z, 1};
    const double to[4] = {target.x, target.y, target.z, 1};
    for (int row = 0; row < 4; ++row) {
      for (int column = 0; column < 4; ++column) sums[row][column] += from[row] * to[column];
    }
  }
};

// One iteration of ICP. `search` has the moved sources as its queries.
struct Alignment {
  Search search;
  Clouds sources;
  float* moved;  // The sources at their current poses, which `search.queries` views.
  double* poses;
  double* path = nullptr;  // Where a copy of the poses goes, for the check; null in the last iteration.

  TUNE_HOST_DEVICE void record(int cloud, int element, double value) const {
    if (path != nullptr) path[cloud * pose_size + element] = value;
  }

  // Adds a source point and its nearest target, unless they are too far apart.
  TUNE_HOST_DEVICE void add_match(int cloud, int index, MatchSums& matches) const {
    const Point target = point_of(search.targets, cloud, *search.result(cloud, index));
    const Point query = point_of(search.queries, cloud, index);
    if (query.squared_distance(target) <= search.max_squared_distance)
      matches.add(point_of(sources, cloud, index), target);
  }

  TUNE_HOST_DEVICE void move(int cloud, int index, const double* pose) const {
    const Point point = point_of(sources, cloud, index);
    for (int axis = 0; axis < 3; ++axis) {
      const double* row = pose + pose_columns * axis;
      moved[(3 * static_cast<std::size_t>(cloud) + axis) * sources.points + index] =
          static_cast<float>(row[0] * point.x + row[1] * point.y + row[2] * point.z + row[3]);
    }
  }
};

TUNE_HOST_DEVICE double trace(const double (&m)[4][4]) {
  return m[0][0] + m[1][1] + m[2][2] + m[3][3];
}

// The eigenvector of the largest eigenvalue of a positive semidefinite matrix, not normalised. It overwrites
// `m`.
//
// This is power iteration by repeated squaring: m / trace(m) tends to v v'. Unlike Jacobi's method it has no
// long chain of square roots and divisions, at which one GPU thread is slow.
TUNE_HOST_DEVICE void dominant_eigenvector(double (&m)[4][4], double (&eigenvector)[4]) {
  constexpr int max_squarings = 60;
  // The square of a matrix of trace 1 has a trace of 1 only if its rank is 1.
  constexpr double converged_trace = 1 - 1e-8;
  for (int squaring = 0; squaring < max_squarings; ++squaring) {
    const double scale = 1 / trace(m);
    double square[4][4] = {};
    for (int row = 0; row < 4; ++row) {
      for (int column = 0; column < 4; ++column) {
        for (int i = 0; i < 4; ++i) square[row][column] += m[row][i] * m[i][column];
      }
    }
    for (int row = 0; row < 4; ++row) {
      for (int column = 0; column < 4; ++column) m[row][column] = square[row][column] * scale * scale;
    }
    if (trace(m) > converged_trace) break;
  }
  // Every row of v v' is a multiple of v. The one with the largest diagonal element is the most accurate.
  double largest = -1;
  for (int row = 0; row < 4; ++row) {
    if (m[row][row] <= largest) continue;
    largest = m[row][row];
    for (int i = 0; i < 4; ++i) eigenvector[i] = m[row][i];
  }
}

// With fewer than min_matches it leaves the pose as it is.
TUNE_HOST_DEVICE void fit_pose(const MatchSums& matches, double* pose) {
  const auto& sums = matches.sums;
  const double count = sums[3][3];
  if (count < min_matches) return;
  const double inverse_count = 1 / count;

  // The cross-covariance s. Adding `shift` to the diagonal of Horn's matrix leaves it no negative eigenvalue.
  // It starts above 0, so that the trace does too.
  double s[3][3];
  double shift = 1e-100;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      s[row][column] = sums[row][column] - sums[row][3] * sums[3][column] * inverse_count;
      shift += fabs(s[row][column]);
    }
  }

  // The best rotation's quaternion is the dominant eigenvector of Horn's symmetric matrix.
  double horn[4][4] = {
      {shift + s[0][0] + s[1][1] + s[2][2], s[1][2] - s[2][1], s[2][0] - s[0][2], s[0][1] - s[1][0]},
      {0, shift + s[0][0] - s[1][1] - s[2][2], s[0][1] + s[1][0], s[2][0] + s[0][2]},
      {0, 0, shift - s[0][0] + s[1][1] - s[2][2], s[1][2] + s[2][1]},
      {0, 0, 0, shift - s[0][0] - s[1][1] + s[2][2]}};
  for (int row = 1; row < 4; ++row) {
    for (int column = 0; column < row; ++column) horn[row][column] = horn[column][row];
  }
  double q[4] = {1, 0, 0, 0};
  dominant_eigenvector(horn, q);

  // The quaternion's rotation matrix, and the translation that takes the sources' centroid to the targets'.
  const double scale = 2 / (q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
  for (int a = 0; a < 3; ++a) {
    const int b = (a + 1) % 3;
    const int c = (a + 2) % 3;
    double* row = pose + pose_columns * a;
    row[a] = 1 - scale * (q[1 + b] * q[1 + b] + q[1 + c] * q[1 + c]);
    row[b] = scale * (q[1 + a] * q[1 + b] - q[0] * q[1 + c]);
    row[c] = scale * (q[1 + a] * q[1 + c] + q[0] * q[1 + b]);
    row[3] = (sums[3][a] - row[0] * sums[0][3] - row[1] * sums[1][3] - row[2] * sums[2][3]) * inverse_count;
  }
}

}  // namespace registration
// NOLINTEND(*-avoid-c-arrays)
