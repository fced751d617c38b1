// The plugin and the machine that a command works with.
#include "tuner/engine/bench.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "harness/client/plugins.hpp"

namespace tune {

bool only_cpu(const Options& options) {
  for (const Assignment& assignment : standing(options.parameters)) {
    if (assignment.name == "backend")
      return assignment.values.size() == 1 && lower_case(assignment.values[0]) == "cpu";
  }
  return false;
}

Bench set_up_bench(const Options& options) {
  if (options.plugin.empty())
    throw InputError("name a plugin with --plugin or --config; tune list shows them");
  Bench bench;
  try {
    bench.plugin_path = find_plugin(options.plugin);
  } catch (const InputError& error) {
    throw InputError("{}: {}", options.plugin_origin, error.what());
  }
  bench.plugin = describe_plugin(bench.plugin_path);
  const bool with_gpus = !only_cpu(options);
  const Hardware hardware = probe_machine(with_gpus);
  bench.cpu = hardware.cpu;
  bench.driver = hardware.driver;
  bench.no_gpu_reason = with_gpus ? hardware.no_gpu_reason : "only the cpu backend was asked for";
  bench.device = options.device.value_or(0);
  if (std::cmp_less(bench.device, hardware.gpus.size())) {
    bench.gpu = hardware.gpus[static_cast<std::size_t>(bench.device)];
  } else if (options.device && with_gpus) {
    throw InputError("there is no device {}: {}", bench.device,
                     hardware.gpus.empty()
                         ? hardware.no_gpu_reason
                         : fmt::format("they are numbered from 0 to {}", hardware.gpus.size() - 1));
  }
  return bench;
}

ProblemSpec problem_spec(const Bench& bench, const Options& options, const Values& settings) {
  ProblemSpec spec;
  spec.plugin_path = bench.plugin_path;
  spec.settings = settings;
  spec.seed = options.seed;
  spec.method = options.method;
  spec.device = bench.device;
  if (bench.gpu) {
    spec.device_uuid = bench.gpu->uuid;
    spec.gpu_memory_bytes = bench.gpu->memory_bytes;
    spec.compute_capability =
        static_cast<int>(as_number(bench.gpu->limits.at("compute_capability")).value_or(0));
  }
  return spec;
}

std::string machine_label(const std::string& model, std::uint64_t memory_bytes) {
  return fmt::format("{}, {} GiB", model, std::lround(static_cast<double>(memory_bytes) / 0x1p30));
}

}  // namespace tune
