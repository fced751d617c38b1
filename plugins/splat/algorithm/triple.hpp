// A point, a direction or a colour.
#pragma once

#include "plugins/common/host_device.hpp"

namespace splat {

struct Triple {
  float x;
  float y;
  float z;

  TUNE_HOST_DEVICE Triple operator+(const Triple& other) const {
    return {x + other.x, y + other.y, z + other.z};
  }
  TUNE_HOST_DEVICE Triple operator-(const Triple& other) const {
    return {x - other.x, y - other.y, z - other.z};
  }
  TUNE_HOST_DEVICE Triple operator*(const Triple& other) const {
    return {x * other.x, y * other.y, z * other.z};
  }
  TUNE_HOST_DEVICE Triple operator*(float factor) const { return {x * factor, y * factor, z * factor}; }
};

TUNE_HOST_DEVICE Triple triple_of(const float* values) {
  return {values[0], values[1], values[2]};
}

TUNE_HOST_DEVICE float dot(const Triple& a, const Triple& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

TUNE_HOST_DEVICE Triple cross(const Triple& a, const Triple& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

}  // namespace splat
