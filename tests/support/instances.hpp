// Checks configurations on one instance of a problem, such as a family of values, in a real worker.
#pragma once

#include <cmath>

#include "base/error.hpp"
#include "harness/client/plugins.hpp"
#include "harness/client/worker.hpp"

namespace tune::test {

class InstanceWorker {
 public:
  // Settings that are left out have their defaults.
  InstanceWorker(const std::filesystem::path& plugin, Values settings, std::uint64_t seed = 0)
      : problem_{.plugin_path = plugin, .settings = std::move(settings), .seed = seed} {
    for (const Setting& setting : describe_plugin(plugin).settings)
      problem_.settings.try_emplace(setting.name, setting.fallback);
    problem_.method.warm_cache = true;
  }

  // Before the first `open`.
  void use_gpu() {
    const Gpu gpu = probe_machine(true).gpus.at(0);
    problem_.device_uuid = gpu.uuid;
    problem_.gpu_memory_bytes = gpu.memory_bytes;
    problem_.compute_capability = static_cast<int>(std::lround(10 * std::stod(gpu.compute_capability)));
  }

  Declaration open(const Instance& instance = {}) {
    return worker_.require({.action = Action::open, .problem = problem_, .instance = instance}).declaration;
  }

  // Opens the instance and computes its reference. Returns why there is none, or nothing.
  std::string prepare(const Instance& instance) {
    try {
      open(instance);
      worker_.require({.action = Action::reference, .instance = instance});
      return "";
    } catch (const InputError& error) {
      return error.what();
    }
  }

  // Returns why the configuration fails on a prepared instance, or nothing.
  std::string failure_of(const Configuration& config, const Instance& instance = {}) {
    const Reply reply =
        worker_.call({.action = Action::verify, .instance = instance, .config = config, .launches = 1});
    return reply.trial.status == Status::ok ? "" : reply.trial.reason;
  }

 private:
  ProblemSpec problem_;
  Descriptor references_ = make_reference_file();
  Worker worker_{references_, {}};
};

}  // namespace tune::test
