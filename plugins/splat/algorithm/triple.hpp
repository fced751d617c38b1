// A point, a direction or a colour.
#pragma once

#include "plugins/common/host_device.hpp"

namespace splat {

struct Triple {
  float x;
  float y;
  float z;

  TUNE_SHARED Triple operator+(const Triple& other) const { return {x + other.x, y + other.y, z + other.z}; }
  TUNE_SHARED Triple operator-(const Triple& other) const { return {x - other.x, y - other.y, z - other.z}; }
  TUNE_SHARED Triple operator*(const Triple& other) const { return {x * other.x, y * other.y, z * other.z}; }
  TUNE_SHARED Triple operator*(float factor) const { return {x * factor, y * factor, z * factor}; }
};

TUNE_SHARED Triple triple_of(const float* values) {
  return {values[0], values[1], values[2]};
}

TUNE_SHARED float dot(const Triple& a, const Triple& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

TUNE_SHARED Triple cross(const Triple& a, const Triple& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

}  // namespace splat
