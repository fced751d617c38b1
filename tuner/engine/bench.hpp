// The plugin and the machine that a command works with.
#pragma once

#include "base/files.hpp"
#include "harness/protocol/messages.hpp"
#include "tuner/engine/options.hpp"

namespace tune {

struct Bench {
  std::filesystem::path plugin_path;
  PluginInfo plugin;
  Cpu cpu;
  std::optional<Gpu> gpu;  // Null also if only the cpu backend was asked for.
  std::optional<std::string> driver;
  std::string no_gpu_reason;
  int device = 0;
};

bool only_cpu(const Options& options);

// Throws InputError for an unknown plugin or device.
Bench set_up_bench(const Options& options);

ProblemSpec problem_spec(const Bench& bench, const Options& options, const Values& settings);

// "NVIDIA H100 80GB HBM3, 79 GiB"
std::string machine_label(const std::string& model, std::uint64_t memory_bytes);

}  // namespace tune
