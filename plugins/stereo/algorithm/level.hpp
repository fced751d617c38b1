// One depth map at one resolution, as the kernels see it.
#pragma once

#include "plugins/stereo/cost_definition.hpp"

namespace stereo {

// NOLINTBEGIN(*-avoid-c-arrays): std::array's members are not device functions.

// A slanted plane through a pixel. Inverse depth is linear in the pixel's coordinates, so the plane is its
// value there and its change per column and row.
struct alignas(16) Plane {
  float inverse_depth;
  float per_column;
  float per_row;
  std::uint32_t views;  // A bit for each source that it is scored on.
};

// Where an image of the pyramid lies in the atlas that holds them all.
struct Placement {
  int x;
  int y;
  int width;
  int height;
};

// A source image. The pixel (x, y) of the reference, at inverse depth q, appears in it at the homogeneous
// point x * per_column + y * per_row + origin + q * parallax, in units where its pixel centres span 0 to 1.
struct alignas(16) Source {
  float per_column[3];
  float per_row[3];
  float origin[3];
  float parallax[3];
  float last_column;  // Its width and height, less 1.
  float last_row;
  float atlas_x;  // Where it lies in the atlas.
  float atlas_y;
  float centre[3];      // Of its camera, in the reference's frame.
  const float* depths;  // Its photometric map, in the geometric pass.
};

// The matching window's sampling grid; see cost_definition.hpp.
struct Window {
  float offsets[grid_side];  // Of the grid's lines from the centre, in pixels. The last is the radius.
  float spatial_weights[window_samples];
};

struct Level {
  Placement image;  // Its width is 0 if the map has no such level.
  float fx;         // The camera, with the centre of the first pixel at (0, 0).
  float fy;
  float cx;
  float cy;
  float min_inverse_depth;
  float max_inverse_depth;
  float inverse_depth_per_pixel;  // The step that moves a point by one pixel in a typical source.
  int iterations;
  int source_count;
  std::uint32_t key;  // Seeds the random numbers.
  const Source* sources;
  Plane* planes;  // Each pixel's best plane so far and its cost, in row-major order.
  float* costs;
  const Plane* coarser;  // Null at the top of the pyramid.
  int coarser_width;
  int coarser_height;
  bool refine_only;           // Full resolution, below a coarser level that has found the surfaces.
  float* depths;              // The outputs, written at full resolution.
  float* normals;             // [axis][row][column].
  const float* start_depths;  // The photometric maps, in the geometric pass.
  const float* start_normals;
};

// NOLINTEND(*-avoid-c-arrays)

}  // namespace stereo
