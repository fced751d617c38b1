// CUPTI, which is opened at run time. Include it only where cupti.h exists.
#pragma once

#include <cuda_runtime_api.h>
#include <cupti.h>

#include "base/cuda_toolkit.hpp"
#include "base/error.hpp"

namespace tune {

// Throws InputError.
inline const SharedLibrary& cupti() {
  static const SharedLibrary library = open_toolkit_library(ToolkitLibrary::cupti);
  return library;
}

#define TUNE_CUPTI(function) cupti().get(TUNE_SYMBOL(function))

inline void require_cupti(CUptiResult result) {
  if (result == CUPTI_SUCCESS) return;
  const char* text = "an unknown error";
  TUNE_CUPTI(cuptiGetResultString)(result, &text);
  throw InputError(
      "CUPTI refused: {}. Another profiler may be attached, or the driver may be older than the toolkit",
      text);
}

}  // namespace tune
