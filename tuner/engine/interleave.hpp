// Runs several blocks in random order through Google Benchmark, with times that they supply.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace tune {

struct SampleBlock {
  std::string name;
  int samples = 1;
  // Takes sample `index` and returns its time in milliseconds; null gives the block up.
  std::function<std::optional<double>(int index)> sample;
};

// Each block runs once, as a block of consecutive samples; the blocks are shuffled. An exception from
// `sample` ends all of them and is passed on.
void interleave(const std::vector<SampleBlock>& blocks);

}  // namespace tune
