// Runs the trials of one problem's instances on one backend.
#include "harness/worker/gate/trial_runner.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/stopwatch.hpp"
#include "base/units.hpp"
#include "harness/worker/gate/value_changes.hpp"
#include "harness/worker/profile/profiler.hpp"
#include "results/records/backends.hpp"
#include "results/stats/statistics.hpp"

namespace tune {
namespace {

// Holding on to more than this after a trial would hide it from the next configuration's peak.
constexpr std::int64_t tolerated_residue_bytes = 1 << 20;

std::vector<BufferSpec> placed_for(const Configuration& config, std::vector<BufferSpec> buffers) {
  for (BufferSpec& buffer : buffers) {
    const auto streamed = config.parameters.find(buffer.streamed_if);
    if (streamed != config.parameters.end() && streamed->second == Value(true)) buffer.place = TUNE_PINNED;
  }
  return buffers;
}

// What the host has free is no bound for a program's peak on a GPU.
std::optional<std::uint64_t> memory_limit_of(const Host& host) {
  if (host.problem.program_gpus.watched.empty()) return host.max_memory_bytes();
  return host.max_memory_bytes().value_or(UINT64_MAX);
}

bool have_equal_values(const BufferSpec& a, const BufferSpec& b) {
  return !host_memory().first_difference(a.initial_values(), b.initial_values().data());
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

OpenInstance& TrialRunner::opened(const Instance& instance) {
  const auto found = host_.instances.find(instance);
  if (found == host_.instances.end())
    throw InputError("the worker was asked for an instance that it has not opened");
  return found->second;
}

Checker& TrialRunner::checker_of(const Instance& instance) {
  return checkers_.try_emplace(instance, host_, opened(instance)).first->second;
}

void TrialRunner::select_instance(const Instance& instance) {
  OpenInstance* const wanted = &opened(instance);
  if (host_.instance == wanted) return;
  // What was prepared may hold values that came with the seed, so it serves one instance only.
  gate_.reset();
  host_.results.clear();
  host_.instance = wanted;
}

void TrialRunner::forget_instance(const Instance& instance) {
  checkers_.erase(instance);
  if (instance_in_storage_ == instance) instance_in_storage_.reset();
}

void TrialRunner::forget_verdicts() {
  gate_.reset();
  checkers_.clear();
  host_.passed_outputs.clear();
  if (storage_) storage_->for_each([](Buffer& buffer, const BufferSpec&) { buffer.forget_known_good(); });
}

void TrialRunner::attach() {
  if (!backend_) {
    host_.program_watch();
    backend_ = make_backend(host_.config.backend, host_.problem.device);
    if (backend_traits(host_.config.backend).has_device) telemetry_ = Telemetry(host_.problem.device_uuid);
  }
  const std::vector<BufferSpec> buffers = placed_for(host_.config, host_.instance->buffers);
  if (storage_ && !storage_->has_layout_of(buffers)) drop_storage();
  if (!storage_) {
    storage_ = std::make_unique<Storage>(*backend_, buffers, host_.problem, host_.max_memory_bytes());
    host_.storage = storage_.get();
    instance_in_storage_ = host_.instance->id;
    other_values_in_storage_.reset();
    // The flush has a buffer of its own, which must not look like a configuration's.
    if (!host_.problem.method.warm_cache) backend_->flush_cache({});
  }
  if (instance_in_storage_ != host_.instance->id) {
    storage_->assign_values(ValueSet::own, buffers);
    instance_in_storage_ = host_.instance->id;
    other_values_in_storage_.reset();
  }
  storage_->set_limit(memory_limit_of(host_));
}

// Those of another seed come from the plugin. Changed ones are made here, unless the plugin has opened them
// for their reference.
void TrialRunner::load_other_values(const Instance& other) {
  if (other_values_in_storage_ == other) return;
  is_loading_other_values_ = true;
  const std::vector<BufferSpec>& own = host_.instance->buffers;
  std::vector<BufferSpec> buffers;
  if (other.change == ValueChange::none || host_.instances.contains(other)) {
    buffers = opened(other).buffers;
  } else {
    for (const BufferSpec& spec : own) buffers.push_back(with_changed_values(spec, other));
  }
  buffers = placed_for(host_.config, std::move(buffers));
  if (!storage_->has_layout_of(buffers))
    throw Failure(Status::invalid, "the other values need other buffers");
  unchanged_inputs_.clear();
  bool any_differs = false;
  for (std::size_t id = 0; id < own.size(); ++id) {
    if (!have_equal_values(own[id], buffers[id])) {
      any_differs = true;
    } else if (holds_input_data(own[id])) {
      unchanged_inputs_.push_back(own[id].name);
    }
  }
  if (!any_differs) throw Failure(Status::invalid, "no input has other values");
  storage_->assign_values(ValueSet::other, buffers);
  other_values_in_storage_ = other;
  is_loading_other_values_ = false;
}

void TrialRunner::prepare(Checker* checker) {
  const std::int32_t variant = variant_index(host_);
  const bool is_first_use = started_variants_.insert(host_.config.variant).second;
  if (is_first_use && host_.plugin.start != nullptr) {
    host_.run(PluginStage::start, host_.plugin.start, host_.instance->problem, variant);
  }
  gate_ = std::make_unique<Gate>(host_, checker, telemetry_, announce_);
  gate_->prepare(variant);
}

void TrialRunner::profile(LaunchSeries& series, Reply& reply) {
  const WatchedLaunch launch = [&](const auto& watch) { gate_->watched_launch(watch); };
  reply.needs_restart = true;
  gate_->timed_launch();
  if (!backend_->is_device()) {
    reply.profile.cpu = profile_cpu(launch);
    return;
  }
  if (telemetry_.energy_j()) series.energy(telemetry_);
  reply.profile.power_w = reply.trial.power_w;
  reply.profile.ceilings = measure_device_ceilings();
  try {
    reply.profile.device = profile_device(host_.problem.device, launch);
  } catch (const InputError& error) {
    reply.no_profile = error.what();
  }
}

void TrialRunner::count_events(const Request& request, Reply& reply) {
  const WatchedLaunch launch = [&](const auto& watch) { gate_->watched_launch(watch); };
  reply.needs_restart = true;
  // Code that is loaded on first use is no part of a launch.
  gate_->watched_launch([](const auto& work) { work(); });
  try {
    std::vector<KernelUse>& kernels = reply.profile.device.emplace().kernels;
    if (request.action == Action::counters) {
      kernels = read_device_counters(host_.problem.device, launch);
    } else {
      kernels.push_back({.accesses = count_device_accesses(host_.problem.device, request.entry, launch)});
    }
  } catch (const InputError& error) {
    reply.no_profile = error.what();
  }
}

void TrialRunner::perform(const Request& request, Reply& reply) {
  if (request.action == Action::attach) {
    attach();
    return;
  }
  if (request.action == Action::accesses) keep_loaded_device_code();
  Checker& checker = checker_of(request.instance);
  if (!gate_) {
    announce_("prepare");
    attach();
    // It flushes under every method.
    if (request.action == Action::first_sight) backend_->flush_cache({});
  }
  storage_->set_limit(request.other_values ? request.max_bytes : memory_limit_of(host_));
  if (request.other_values) load_other_values(*request.other_values);
  const Stopwatch preparing;
  if (!gate_) prepare(&checker);
  reply.costs.preparing_s = preparing.seconds();
  gate_->set_flushing(true);
  const bool checks_other = request.other_values && request.other_outputs == OtherOutputs::checked;
  LaunchSeries series(host_, *gate_,
                      {.own = checker, .other = checks_other ? &checker_of(*request.other_values) : nullptr},
                      request, reply);
  if (request.action == Action::screen) series.screen();
  if (request.action == Action::verify) series.verify();
  if (request.action == Action::compare_values) {
    series.compare_values();
    reply.response.unchanged_inputs = unchanged_inputs_;
    reply.response.has_integer_inputs = std::ranges::any_of(
        host_.instance->buffers,
        [](const BufferSpec& spec) { return holds_input_data(spec) && !holds_real_values(spec); });
  }
  if (request.action == Action::test_check) series.test_check();
  if (request.action == Action::energy) series.energy(telemetry_);
  if (request.action == Action::profile) profile(series, reply);
  if (request.action == Action::counters || request.action == Action::accesses) count_events(request, reply);
  if (request.action == Action::sample) series.sample();
  if (request.action == Action::first_sight) {
    series.first_sight([&](int step) {
      Instance next = request.other_values.value();
      next.change_step += step;
      load_other_values(next);
    });
  }
  reply.trial.parts_ms = host_.parts_ms;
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
  reply.on_other_values = is_loading_other_values_ || (gate_ && gate_->is_on_other_values());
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
  // An interpreter keeps the modules that a configuration has imported.
  if (host_.instance->declaration.is_interpreted()) return;
  reply.trial.warnings.push_back(fmt::format("still holds {} after its release",
                                             format_bytes(static_cast<std::uint64_t>(meter::foreign()))));
}

void TrialRunner::serve(const Request& request, Reply& reply) {
  for (const PassedOutputs& passed : request.passed_outputs)
    host_.passed_outputs[{passed.instance, passed.hash}] = passed.metrics;
  if (request.checks_anew) forget_verdicts();
  select_instance(request.instance);
  // Consecutive samples of one configuration share its preparation.
  if (request.config != host_.config) gate_.reset();
  host_.config = reply.trial.config = request.config;
  host_.metrics.clear();
  host_.records_steps = false;
  host_.times_parts = request.times_parts;
  is_loading_other_values_ = false;
  try {
    perform(request, reply);
  } catch (const Failure& failure) {
    record_failure(failure, reply);
    look_for_lost_context(reply);
  }
  reply.trial.metrics = host_.metrics;
  reply.buffer_elements = host_.instance->buffer_elements();
  if (gate_) reply.trial.peak_bytes = std::max(reply.trial.peak_bytes.value_or(0), gate_->peak_bytes());
  const bool keep = request.action == Action::sample && reply.trial.status == Status::ok;
  if (!keep && !reply.needs_restart) release(reply);
}

void TrialRunner::launch_part(Trial& total) {
  announce_("prepare");
  attach();
  prepare(nullptr);
  total.time_ms = total.time_ms.value_or(0) + gate_->checked_launch();
  total.peak_bytes = std::max(total.peak_bytes.value_or(0), gate_->peak_bytes());
  gate_.reset();
}

}  // namespace tune
