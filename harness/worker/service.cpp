// Answers a client's requests.
#include "harness/worker/service.hpp"

#include "base/error.hpp"
#include "harness/worker/abi/declared.hpp"
#include "harness/worker/abi/library.hpp"
#include "harness/worker/backends/hardware.hpp"
#include "results/store/file_kinds.hpp"
#include "results/store/run_file.hpp"

namespace tune {

void Service::announce(const char* stage) {
  // Waking the client for every short launch would disturb the launches.
  if (stage == announced_ && since_announced_.seconds() < 0.05) return;
  announced_ = stage;
  since_announced_ = {};
  Reply reply;
  reply.stage = stage;
  // In case this is the last that the client hears.
  reply.trial.peak_bytes =
      announced_ == "prepare" ? static_cast<std::uint64_t>(meter::owned()) : meter::peak();
  send_(reply);
}

void Service::load(const std::string& path) {
  if (host_) return;
  host_ = std::make_unique<Host>(load_plugin(path));
  runner_ = std::make_unique<TrialRunner>(*host_, [this](const char* stage) { announce(stage); });
  host_->renew_deadline = [this] {
    announced_.clear();
    // The deadline of a reference bounds only its launches.
    announce(host_->stage == Stage::reference ? "launch" : name_of(host_->stage).data());
  };
}

PluginInfo Service::describe() {
  const tune_plugin& plugin = host_->plugin;
  host_->settings.clear();
  host_->run(Stage::describe, plugin.describe);
  Build build{text_of(plugin.compiler), text_of(plugin.flags), plugin.optimised != 0};
  // nvcc's -G turns the optimiser off for device code alone.
  if ((" " + build.flags + " ").find(" -G ") != std::string::npos) build.optimised = false;
  return {plugin.name,
          text_of(plugin.summary),
          build,
          host_->settings,
          plugin.job != nullptr,
          plugin.build != nullptr,
          host_->takes_any_setting};
}

void Service::open(const ProblemSpec& problem) {
  host_->problem = problem;
  host_->settings_json = settings_json(problem.settings);
  host_->run(Stage::open, host_->plugin.open, &problem_);
  runner_->set_problem(problem_, true);
}

void Service::compute_reference(Reply& reply) {
  Host& host = *host_;
  host.run_default = [&](std::int32_t wanted) {
    const std::vector<VariantInfo>& variants = host.declaration.variants;
    const auto variant = std::ranges::find_if(variants, [&](const VariantInfo& one) {
      const bool can_run = one.backend != "cuda" || !host.problem.device_uuid.empty();
      return can_run && (wanted < 0 ? !one.reference_only : &one - variants.data() == wanted);
    });
    if (variant == variants.end())
      throw InputError("the variant that gives the plugin's reference cannot run here");
    host.config = {variant->backend, variant->name, {}};
    for (const Parameter& parameter : variant->parameters)
      host.config.parameters[parameter.name] = parameter.values.front();
    // The process is now bound to a backend, and to no memory limit.
    reply.spoiled = true;
    host.problem.method = {.warm_cache = true};
    runner_->set_problem(problem_, false);
    try {
      Trial unused;
      runner_->launch_part(unused);
    } catch (const Failure& failure) {
      throw InputError("there is no reference: it is to come from {}, whose status is {}: {}",
                       to_string(host.config), name_of(failure.status), failure.what());
    }
    announce("reference");
  };
  if (host.plugin.reference != nullptr) host.run(Stage::reference, host.plugin.reference, problem_);
}

// A compile error leaves the worker fit for the next.
void Service::build(const Configuration& config, Trial& trial) {
  host_->config = config;
  try {
    host_->run(Stage::build, host_->plugin.build, problem_, variant_index(*host_));
  } catch (const Failure& failure) {
    if (failure.spoils) throw;
    trial.status = failure.status;
    trial.reason = failure.what();
  }
}

void Service::run_job(const Request& request, Trial& total) {
  Host& host = *host_;
  host.config = total.config = request.config;
  host.output = request.output;
  host.outputs.emplace(foreign_file_kind, request.overwrite);
  for (const std::string& input : request.inputs) host.outputs->add_input(input);
  for (const std::string& input : host.declaration.input_files) host.outputs->add_input(input);
  host.begin_part = [&] {
    runner_->set_problem(nullptr, false);
    host.declaration = {};
    host.buffers.clear();
  };
  host.execute_part = [&](void* part) {
    runner_->set_problem(part, false);
    runner_->launch_part(total);
    announce("job");
  };
  host.progress = [&](std::size_t done, std::size_t all) {
    Reply reply;
    reply.progress = {static_cast<double>(done), static_cast<double>(all)};
    send_(reply);
  };
  host.begin_part();
  if (host.plugin.close != nullptr) host.plugin.close(std::exchange(problem_, nullptr));
  host.run(Stage::job, host.plugin.job, request.output.c_str());
  host.outputs.reset();
  total.metrics = host.metrics;
}

void Service::dispatch(const Request& request, Reply& reply) {
  switch (request.action) {
    case Action::probe:
    case Action::probe_cpu:
      reply.hardware.cpu = probe_cpu();
      if (request.action == Action::probe) probe_gpus(reply.hardware);
      break;
    case Action::ceilings:
      reply.cpu_ceilings = measure_cpu_ceilings();
      break;
    case Action::describe:
      load(request.problem.plugin_path);
      reply.plugin = describe();
      break;
    case Action::open:
      load(request.problem.plugin_path);
      open(request.problem);
      reply.declaration = host_->declaration;
      break;
    case Action::reference:
      compute_reference(reply);
      break;
    case Action::build:
      build(request.config, reply.trial);
      break;
    case Action::job:
      run_job(request, reply.trial);
      break;
    case Action::quit:
      break;
    default:
      runner_->serve(request, reply);
  }
}

Reply Service::answer(const Request& request) {
  Reply reply;
  reply.is_final = true;
  announced_.clear();
  const auto fail = [&](Status status, const char* reason) {
    reply.trial.status = status;
    reply.trial.reason = reason;
    reply.spoiled = true;
  };
  try {
    dispatch(request, reply);
  } catch (const InputError& error) {
    reply.bad_input = error.what();
  } catch (const Failure& failure) {
    fail(failure.status, failure.what());
  } catch (const std::bad_alloc&) {
    fail(Status::out_of_memory, "the host has no memory left for the gate's copies");
  }
  if (host_) {
    reply.notes = std::exchange(host_->notes, {});
    reply.gate_steps = std::exchange(host_->gate_steps, {});
    reply.answers = std::exchange(host_->answers, {});
  }
  return reply;
}

}  // namespace tune
