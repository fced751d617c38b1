// What is asked of compute-sanitizer, and what comes of it.
#pragma once

#include <functional>

#include "results/records/records.hpp"

namespace tune {

struct SanitizerJob {
  Configuration config;
  bool at_full_size = false;  // Otherwise at a small size, for a bounded time and number of launches.
  // Stands for the code, the inputs, the device and its driver. With an empty one, no verdict is cached.
  std::string fingerprint;
  std::string first_tool;  // The one most likely to find something, if that is known.
  std::function<void(const std::string&)> on_tool;  // Optional: hears each tool's name as it starts.
};

struct SanitizerVerdict {
  std::vector<std::string> clean_tools;
  std::string finding_tool;  // Empty, unless one found a fault of the configuration's.
  std::string finding;
  std::vector<std::string> gaps;  // Why tools gave no verdict.
  std::string scope;              // The size and the launches that were watched, in words.
  bool is_cached = false;
  TUNE_FIELDS(clean_tools, finding_tool, finding, gaps, scope)
};

}  // namespace tune
