// Runs the trials of one problem's instances on one backend.
#include "harness/worker/gate/trial_runner.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/stopwatch.hpp"
#include "base/units.hpp"
#include "harness/worker/profile/energy.hpp"
#include "harness/worker/profile/profiler.hpp"
#include "results/records/backends.hpp"
#include "results/stats/statistics.hpp"

namespace tune {
namespace {

// Screening only has to find the finalists, so it samples briefly: for about this long, and from 2 to 11
// times. One more launch is enough where a launch is long.
constexpr double screening_s = 0.002;
constexpr std::size_t max_unchecked_samples = 10;
constexpr double long_launch_ms = 50;

// Holding on to more than this after a trial would hide it from the next configuration's peak.
constexpr std::int64_t tolerated_residue_bytes = 1 << 20;

std::vector<BufferSpec> placed_for(const Configuration& config, std::vector<BufferSpec> buffers) {
  for (BufferSpec& buffer : buffers) {
    const auto streamed = config.parameters.find(buffer.streamed_if);
    if (streamed != config.parameters.end() && streamed->second == Value(true)) buffer.place = TUNE_PINNED;
  }
  return buffers;
}

}  // namespace

std::int32_t variant_index(const Host& host) {
  const auto& variants = host.instance->declaration.variants;
  const auto found = std::ranges::find_if(variants, [&](const VariantInfo& variant) {
    return variant.backend == host.config.backend && variant.name == host.config.variant;
  });
  if (found == variants.end()) {
    throw Failure(Status::invalid, fmt::format("this problem has no variant {}", host.config.variant));
  }
  return static_cast<std::int32_t>(found - variants.begin());
}

void TrialRunner::drop_storage() {
  gate_.reset();
  host_.results.clear();
  host_.storage = nullptr;
  storage_.reset();
}

void TrialRunner::select_instance(const Instance& instance) {
  const auto found = host_.instances.find(instance);
  if (found == host_.instances.end())
    throw InputError("the worker was asked for an instance that it has not opened");
  if (host_.instance == &found->second) return;
  // What was prepared may hold values that came with the seed, so it serves one instance only.
  gate_.reset();
  host_.results.clear();
  host_.instance = &found->second;
}

void TrialRunner::attach() {
  if (!backend_) {
    backend_ = make_backend(host_.config.backend, host_.problem.device);
    if (backend_traits(host_.config.backend).has_device) telemetry_ = Telemetry(host_.problem.device_uuid);
  }
  const std::vector<BufferSpec> buffers = placed_for(host_.config, host_.instance->buffers);
  if (storage_ && !storage_->has_layout_of(buffers)) drop_storage();
  if (!storage_) {
    storage_ = std::make_unique<Storage>(*backend_, buffers, host_.problem, host_.max_memory_bytes());
    host_.storage = storage_.get();
    instance_in_storage_ = host_.instance->id;
    // The flush has a buffer of its own, which must not look like a configuration's.
    if (!host_.problem.method.warm_cache) backend_->flush_cache({});
  }
  if (instance_in_storage_ != host_.instance->id) {
    // If this fails halfway, the buffers are of neither instance.
    instance_in_storage_.reset();
    storage_->change_instance(buffers, host_.max_memory_bytes());
    instance_in_storage_ = host_.instance->id;
  }
}

void TrialRunner::prepare(Checker* checker) {
  announce_("prepare");
  attach();
  const std::int32_t variant = variant_index(host_);
  const bool is_first_use = started_variants_.insert(host_.config.variant).second;
  if (is_first_use && host_.plugin.start != nullptr) {
    host_.run(PluginStage::start, host_.plugin.start, host_.instance->problem, variant);
  }
  gate_ = std::make_unique<Gate>(host_, checker, telemetry_, announce_);
  gate_->prepare(variant);
}

void TrialRunner::screen(const Request& request, Reply& reply) {
  std::vector<double>& samples = reply.trial.samples_ms.emplace_back();
  Stopwatch watch;
  const double first_ms = gate_->checked_launch();
  reply.launch_cost_s = watch.seconds();
  if (request.loser_ms && first_ms > *request.loser_ms) {
    samples.push_back(first_ms);
    return;
  }
  if (first_ms < long_launch_ms) {
    watch = {};
    do {
      samples.push_back(gate_->timed_launch());
    } while (samples.size() < max_unchecked_samples && watch.seconds() < screening_s);
  }
  watch = {};
  samples.push_back(gate_->checked_launch());
  reply.launch_cost_s = watch.seconds();
}

void TrialRunner::verify(int launches, Trial& trial) {
  if (launches == 0) return;
  std::vector<double>& samples = trial.samples_ms.emplace_back();
  std::map<std::string, std::vector<double>> steps;
  host_.records_steps = true;
  for (int i = 1; i <= launches; ++i) {
    try {
      samples.push_back(gate_->checked_launch());
    } catch (Failure& failure) {
      if (i > 1) failure.add_context(fmt::format("on launch {} of {}", i, launches));
      throw;
    }
    // A first launch also loads the code, which is no step's time.
    if (i == 2) steps.clear();
    for (const auto& [name, time_ms] : gate_->steps_ms()) steps[name].push_back(time_ms);
  }
  // For the same reason a lone launch is repeated, unless it is so long that loading is a small part of it.
  const double repeat_below_ms = backend_->is_device() ? 10 * long_launch_ms : long_launch_ms;
  if (launches == 1 && !steps.empty() && samples.front() < repeat_below_ms) {
    gate_->timed_launch();
    for (const auto& [name, time_ms] : gate_->steps_ms()) steps[name] = {time_ms};
  }
  for (const auto& [name, times] : steps) trial.steps_ms[name] = median(times);
}

void TrialRunner::sample(const Request& request, Trial& trial) {
  for (int i = 0; i < request.launches; ++i) gate_->timed_launch();
  const double time_ms = request.checked ? gate_->checked_launch() : gate_->timed_launch();
  trial.samples_ms.push_back({time_ms});
  if (request.checked) trial.warnings = telemetry_.warnings();
}

void TrialRunner::measure_power(Trial& trial) {
  const auto burst = [&](std::size_t launches) {
    announce_("launch");
    gate_->burst(launches);
  };
  if (const auto use = measure_energy(burst, [&] { return telemetry_.energy_j(); })) {
    trial.energy_j = use->joules_per_launch;
    trial.power_w = use->watts;
  }
  gate_->checked_launch();
}

void TrialRunner::profile(Reply& reply) {
  const WatchedLaunch launch = [&](const auto& watch) { gate_->watched_launch(watch); };
  reply.needs_restart = true;
  gate_->timed_launch();
  if (!backend_->is_device()) {
    reply.profile.cpu = profile_cpu(launch);
    return;
  }
  if (telemetry_.energy_j()) measure_power(reply.trial);
  reply.profile.power_w = reply.trial.power_w;
  reply.profile.ceilings = measure_device_ceilings();
  try {
    reply.profile.device = profile_device(host_.problem.device, launch);
  } catch (const InputError& error) {
    reply.no_profile = error.what();
  }
}

void TrialRunner::perform(const Request& request, Reply& reply) {
  if (request.action == Action::attach) {
    attach();
    return;
  }
  if (!gate_) {
    Checker& checker = checkers_.try_emplace(host_.instance->id, host_).first->second;
    prepare(&checker);
  }
  if (request.action == Action::screen) screen(request, reply);
  if (request.action == Action::verify) verify(request.launches, reply.trial);
  if (request.action == Action::sample) sample(request, reply.trial);
  if (request.action == Action::energy) measure_power(reply.trial);
  if (request.action == Action::profile) profile(reply);
  if (!reply.trial.samples_ms.empty()) reply.trial.time_ms = median(reply.trial.samples_ms.front());
}

void TrialRunner::record_failure(const Failure& failure, Reply& reply) {
  Trial& trial = reply.trial;
  trial.status = failure.status;
  trial.reason = failure.what();
  trial.samples_ms.clear();
  if (failure.need_bytes > 0) trial.peak_bytes = failure.need_bytes;
  if (gate_ && failure.status == Status::wrong) trial.time_ms = gate_->last_time_ms();
  reply.broken_check = failure.broken_check;
  reply.needs_restart = failure.needs_restart || (gate_ && gate_->left_work_running());
}

// The plugin may have named a symptom of a kernel's fault, or left an error for the next trial to find.
void TrialRunner::look_for_lost_context(Reply& reply) {
  if (reply.needs_restart || !backend_ || !backend_->is_device()) return;
  try {
    backend_->synchronize();
    backend_->read_errors();
  } catch (const Failure& deeper) {
    if (deeper.needs_restart) record_failure(deeper, reply);
  }
}

void TrialRunner::release(Reply& reply) {
  if (!gate_) return;
  announce_("release");
  gate_.reset();
  if (meter::foreign() <= tolerated_residue_bytes) return;
  reply.needs_restart = true;
  reply.trial.warnings.push_back(fmt::format("still holds {} after its release",
                                             format_bytes(static_cast<std::uint64_t>(meter::foreign()))));
}

void TrialRunner::serve(const Request& request, Reply& reply) {
  select_instance(request.instance);
  // Consecutive samples of one configuration share its preparation.
  if (request.config != host_.config) gate_.reset();
  host_.config = reply.trial.config = request.config;
  host_.metrics.clear();
  host_.records_steps = false;
  try {
    perform(request, reply);
  } catch (const Failure& failure) {
    record_failure(failure, reply);
    look_for_lost_context(reply);
  }
  reply.trial.metrics = host_.metrics;
  if (gate_) reply.trial.peak_bytes = std::max(reply.trial.peak_bytes.value_or(0), gate_->peak_bytes());
  const bool keep = request.action == Action::sample && reply.trial.status == Status::ok;
  if (!keep && !reply.needs_restart) release(reply);
}

void TrialRunner::launch_part(Trial& total) {
  prepare(nullptr);
  total.time_ms = total.time_ms.value_or(0) + gate_->checked_launch();
  total.peak_bytes = std::max(total.peak_bytes.value_or(0), gate_->peak_bytes());
  gate_.reset();
}

}  // namespace tune
