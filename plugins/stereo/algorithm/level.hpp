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
  float last_column;
  float last_row;
  float atlas_x;
  float atlas_y;
  float centre[3];      // Of its camera, in the reference's frame.
  const float* depths;  // Its photometric map, in the geometric pass.
};

struct Window {
  float offsets[grid_side];
  float spatial_weights[window_samples];
};

struct Level {
  Placement image;  // Its width is 0 if the map has no such level.
  float fx;         // The camera, with the centre of the first pixel at (0, 0).
  float fy;
  float cx;
  float cy;
  float least_inverse_depth;
  float most_inverse_depth;
  float inverse_depth_per_pixel;  // The step that moves a point by one pixel in a typical source.
  int iterations;
  int source_count;
  std::uint32_t key;
  const Source* sources;
  Plane* planes;
  float* costs;
  const Plane* coarser;  // Null at the top of the pyramid.
  int coarser_width;
  int coarser_height;
  bool sharpens_only;  // Full resolution, below a coarser level that has found the surfaces.
  float* depths;       // The outputs, written at full resolution.
  float* normals;
  const float* start_depths;  // The photometric maps, in the geometric pass.
  const float* start_normals;
};

// NOLINTEND(*-avoid-c-arrays)

}  // namespace stereo
