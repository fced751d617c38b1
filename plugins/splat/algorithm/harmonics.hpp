// The real spherical harmonics up to degree 3, with the signs that trained models assume.
#pragma once

#include "plugins/splat/algorithm/vec3.hpp"
#include "plugins/splat/scene.hpp"

namespace splat {

// Calls `visit(index, value, gradient by direction)` for each of the 16 basis functions, at a unit
// `direction`. Each is a normalisation constant times a polynomial. After inlining, what `visit` ignores is
// never computed.
template <class Visit>
TUNE_HOST_DEVICE void for_each_harmonic(const Vec3& direction, const Visit& visit) {
  const float x = direction.x;
  const float y = direction.y;
  const float z = direction.z;
  const float xx = x * x;
  const float yy = y * y;
  const float zz = z * z;
  const auto term = [&](int index, float scale, float value, const Vec3& gradient) {
    visit(index, scale * value, gradient * scale);
  };
  term(0, 0.28209479F, 1, {0, 0, 0});
  term(1, -0.48860251F, y, {0, 1, 0});
  term(2, 0.48860251F, z, {0, 0, 1});
  term(3, -0.48860251F, x, {1, 0, 0});
  term(4, 1.09254843F, x * y, {y, x, 0});
  term(5, -1.09254843F, y * z, {0, z, y});
  term(6, 0.31539157F, 2 * zz - xx - yy, {-2 * x, -2 * y, 4 * z});
  term(7, -1.09254843F, x * z, {z, 0, x});
  term(8, 0.54627422F, xx - yy, {2 * x, -2 * y, 0});
  term(9, -0.59004359F, y * (3 * xx - yy), {6 * x * y, 3 * (xx - yy), 0});
  term(10, 2.89061144F, x * y * z, {y * z, x * z, x * y});
  term(11, -0.45704580F, y * (4 * zz - xx - yy), {-2 * x * y, 4 * zz - xx - 3 * yy, 8 * y * z});
  term(12, 0.37317633F, z * (2 * zz - 3 * xx - 3 * yy), {-6 * x * z, -6 * y * z, 6 * zz - 3 * xx - 3 * yy});
  term(13, -0.45704580F, x * (4 * zz - xx - yy), {4 * zz - 3 * xx - yy, -2 * x * y, 8 * x * z});
  term(14, 1.44530572F, z * (xx - yy), {2 * x * z, -2 * y * z, xx - yy});
  term(15, -0.59004359F, x * (xx - 3 * yy), {3 * (xx - yy), -6 * x * y, 0});
}

TUNE_HOST_DEVICE Vec3 load_vec3(const Model& model, int parameter, int gaussian) {
  return {model(parameter, gaussian), model(parameter + 1, gaussian), model(parameter + 2, gaussian)};
}

// Zero past the model's degree.
TUNE_HOST_DEVICE Vec3 coefficient_of(const Model& model, int index, int gaussian) {
  if (index >= model.coefficients) return {0, 0, 0};
  return load_vec3(model, colour_offset + 3 * index, gaussian);
}

}  // namespace splat
