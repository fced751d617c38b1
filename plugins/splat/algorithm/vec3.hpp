// A point, a direction or a colour.
#pragma once

#include "plugins/common/host_device.hpp"

namespace splat {

struct Vec3 {
  float x;
  float y;
  float z;

  TUNE_HOST_DEVICE Vec3 operator+(const Vec3& other) const { return {x + other.x, y + other.y, z + other.z}; }
  TUNE_HOST_DEVICE Vec3 operator-(const Vec3& other) const { return {x - other.x, y - other.y, z - other.z}; }
  TUNE_HOST_DEVICE Vec3 operator*(const Vec3& other) const { return {x * other.x, y * other.y, z * other.z}; }
  TUNE_HOST_DEVICE Vec3 operator*(float factor) const { return {x * factor, y * factor, z * factor}; }
};

TUNE_HOST_DEVICE Vec3 to_vec3(const float* values) {
  return {values[0], values[1], values[2]};
}

TUNE_HOST_DEVICE float dot(const Vec3& a, const Vec3& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

TUNE_HOST_DEVICE Vec3 cross(const Vec3& a, const Vec3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

}  // namespace splat
