// The rigid motion that best takes source points to their matches: Horn, "Closed-form solution of absolute
// orientation using unit quaternions", JOSA A 4, 1987.
#pragma once

#include <cmath>

#include "plugins/registration/space.hpp"

// NOLINTBEGIN(*-avoid-c-arrays): device code cannot call std::array's members.
namespace registration {

// The first three rows of a 4x4 matrix.
constexpr int pose_numbers = 12;

TUNE_HOST_DEVICE void set_identity(double* pose) {
  for (int i = 0; i < pose_numbers; ++i) pose[i] = i % 5 == 0 ? 1 : 0;
}

// Sums of (source, 1) (target, 1)' over the matches.
struct Matches {
  double sums[4][4] = {};

  TUNE_HOST_DEVICE void add(const Point& source, const Point& target) {
    const double from[4] = {source.x, source.y, source.z, 1};
    const double to[4] = {target.x, target.y, target.z, 1};
    for (int i = 0; i < 16; ++i) sums[i / 4][i % 4] += from[i / 4] * to[i % 4];
  }
};

// One round of ICP. `search` has the moved sources as its queries.
struct Alignment {
  Search search;
  Clouds sources;
  float* moved;
  double* poses;

  TUNE_HOST_DEVICE void add_match(int cloud, int index, Matches& matches) const {
    const Point target = point_of(search.targets, cloud, *search.result(cloud, index));
    if (point_of(search.queries, cloud, index).squared_distance(target) <= search.reach)
      matches.add(point_of(sources, cloud, index), target);
  }

  TUNE_HOST_DEVICE void move(int cloud, int index, const double* pose) const {
    const Point point = point_of(sources, cloud, index);
    for (int axis = 0; axis < 3; ++axis, pose += 4) {
      moved[(3 * static_cast<std::size_t>(cloud) + axis) * sources.points + index] =
          static_cast<float>(pose[0] * point.x + pose[1] * point.y + pose[2] * point.z + pose[3]);
    }
  }
};

// The eigenvector of the largest eigenvalue of a symmetric matrix with no negative ones, by squaring it again
// and again. Unlike Jacobi's method that has no long chain of roots and divisions, which one GPU thread is
// slow at.
TUNE_HOST_DEVICE void dominant_direction(double (&m)[4][4], double (&direction)[4]) {
  for (int round = 0; round < 60; ++round) {
    const double scale = 1 / (m[0][0] + m[1][1] + m[2][2] + m[3][3]);
    double square[4][4] = {};
    for (int i = 0; i < 64; ++i) square[i / 16][i / 4 % 4] += m[i / 16][i % 4] * m[i % 4][i / 4 % 4];
    for (int i = 0; i < 16; ++i) m[i / 4][i % 4] = square[i / 4][i % 4] * scale * scale;
    if (m[0][0] + m[1][1] + m[2][2] + m[3][3] > 1 - 1e-8) break;
  }
  double largest = -1;
  for (int row = 0; row < 4; ++row) {
    if (m[row][row] <= largest) continue;
    largest = m[row][row];
    for (int i = 0; i < 4; ++i) direction[i] = m[row][i];
  }
}

// Fewer than three matches leave the pose as it is.
TUNE_HOST_DEVICE void fit_pose(const Matches& matches, double* pose) {
  const auto& sums = matches.sums;
  if (sums[3][3] < 3) return;
  const double share = 1 / sums[3][3];
  double s[3][3];
  double shift = 1e-100;
  for (int i = 0; i < 9; ++i) {
    s[i / 3][i % 3] = sums[i / 3][i % 3] - sums[i / 3][3] * sums[3][i % 3] * share;
    shift += fabs(s[i / 3][i % 3]);
  }
  double horn[4][4] = {
      {shift + s[0][0] + s[1][1] + s[2][2], s[1][2] - s[2][1], s[2][0] - s[0][2], s[0][1] - s[1][0]},
      {0, shift + s[0][0] - s[1][1] - s[2][2], s[0][1] + s[1][0], s[2][0] + s[0][2]},
      {0, 0, shift - s[0][0] + s[1][1] - s[2][2], s[1][2] + s[2][1]},
      {0, 0, 0, shift - s[0][0] - s[1][1] + s[2][2]}};
  for (int i = 0; i < 16; ++i) {
    if (i / 4 > i % 4) horn[i / 4][i % 4] = horn[i % 4][i / 4];
  }
  double q[4] = {1, 0, 0, 0};
  dominant_direction(horn, q);
  const double two = 2 / (q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
  for (int a = 0; a < 3; ++a) {
    const int b = (a + 1) % 3;
    const int c = (a + 2) % 3;
    double* row = pose + 4 * a;
    row[a] = 1 - two * (q[1 + b] * q[1 + b] + q[1 + c] * q[1 + c]);
    row[b] = two * (q[1 + a] * q[1 + b] - q[0] * q[1 + c]);
    row[c] = two * (q[1 + a] * q[1 + c] + q[0] * q[1 + b]);
    row[3] = (sums[3][a] - row[0] * sums[0][3] - row[1] * sums[1][3] - row[2] * sums[2][3]) * share;
  }
}

}  // namespace registration
// NOLINTEND(*-avoid-c-arrays)
