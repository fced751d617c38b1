// Runs the trials of one open problem on one backend.
#include "harness/worker/gate/trial_runner.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/stopwatch.hpp"
#include "base/units.hpp"
#include "harness/worker/profile/energy.hpp"
#include "harness/worker/profile/profiler.hpp"
#include "results/stats/statistics.hpp"

namespace tune {
namespace {

// Screening only has to find the finalists, so it samples briefly: for about this long, and from 2 to 11
// times. One more launch is enough where a launch is long.
constexpr double screening_s = 0.002;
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
  const auto& variants = host.declaration.variants;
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

void TrialRunner::set_problem(void* problem, bool checked) {
  drop_storage();
  problem_ = problem;
  checker_ = checked ? std::make_unique<Checker>(host_, problem) : nullptr;
}

void TrialRunner::attach() {
  if (!backend_) {
    const bool cuda = host_.config.backend == "cuda";
    backend_ = cuda ? make_cuda_backend(host_.problem.device) : make_cpu_backend();
    if (cuda) telemetry_ = Telemetry(host_.problem.device_uuid);
  }
  const std::vector<BufferSpec> buffers = placed_for(host_.config, host_.buffers);
  if (storage_ && !storage_->has_places_of(buffers)) drop_storage();
  if (!storage_) {
    storage_ = std::make_unique<Storage>(*backend_, buffers, host_.problem);
    host_.storage = storage_.get();
    // The flush has a buffer of its own, which must not look like a configuration's.
    if (!host_.problem.method.warm_cache) backend_->flush_cache({});
  }
}

void TrialRunner::prepare() {
  announce_("prepare");
  attach();
  const std::int32_t variant = variant_index(host_);
  if (host_.plugin.start != nullptr && started_variants_.insert(host_.config.variant).second) {
    host_.run(Stage::start, host_.plugin.start, problem_, variant);
  }
  gate_ = std::make_unique<Gate>(host_, checker_.get(), telemetry_, announce_);
  gate_->prepare(problem_, variant);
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
  watch = {};
  while (first_ms < long_launch_ms && samples.size() < 10 &&
         (samples.empty() || watch.seconds() < screening_s)) {
    samples.push_back(gate_->timed_launch());
  }
  watch = {};
  samples.push_back(gate_->checked_launch());
  reply.launch_cost_s = watch.seconds();
}

void TrialRunner::verify(int launches, Trial& trial) {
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
  if (launches == 1 && !steps.empty() &&
      samples.front() < (backend_->is_device() ? 10 : 1) * long_launch_ms) {
    gate_->timed_launch();
    for (const auto& [name, time_ms] : gate_->steps_ms()) steps[name] = {time_ms};
  }
  for (const auto& [name, times] : steps) trial.steps_ms[name] = median(times);
}

void TrialRunner::sample(const Request& request, Trial& trial) {
  for (int i = 0; i < request.launches; ++i) gate_->timed_launch();
  trial.samples_ms.push_back({request.checked ? gate_->checked_launch() : gate_->timed_launch()});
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
  reply.spoiled = true;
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
  if (!gate_) prepare();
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
  reply.spoiled = failure.spoils || (gate_ && gate_->unsettled());
}

// The plugin may have named a symptom of a kernel's fault, or left an error for the next trial to find.
void TrialRunner::look_for_lost_context(Reply& reply) {
  if (reply.spoiled || !backend_ || !backend_->is_device()) return;
  try {
    backend_->settle();
    backend_->read_errors();
  } catch (const Failure& deeper) {
    if (deeper.spoils) record_failure(deeper, reply);
  }
}

void TrialRunner::release(Reply& reply) {
  if (!gate_) return;
  announce_("release");
  gate_.reset();
  if (meter::foreign() <= tolerated_residue_bytes) return;
  reply.spoiled = true;
  reply.trial.warnings.push_back(fmt::format("still holds {} after its release",
                                             format_bytes(static_cast<std::uint64_t>(meter::foreign()))));
}

void TrialRunner::serve(const Request& request, Reply& reply) {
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
  if (!keep && !reply.spoiled) release(reply);
}

void TrialRunner::launch_part(Trial& total) {
  prepare();
  total.time_ms = total.time_ms.value_or(0) + gate_->checked_launch();
  total.peak_bytes = std::max(total.peak_bytes.value_or(0), gate_->peak_bytes());
  gate_.reset();
}

}  // namespace tune
