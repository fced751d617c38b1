// The compiled copies of the library, by block size. Each adds itself as the plugin loads.
#pragma once

#include <tune/problem.hpp>

#include <map>

using Prepare = tune::Launch (*)(tune::Input<float>, tune::Output<float>);

inline std::map<int, Prepare>& copies() {
  static std::map<int, Prepare> all;
  return all;
}
