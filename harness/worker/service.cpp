// Answers a client's requests.
#include "harness/worker/service.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "harness/worker/abi/declared.hpp"
#include "harness/worker/abi/defaults.hpp"
#include "harness/worker/abi/read_files.hpp"
#include "harness/worker/backends/hardware.hpp"
#include "harness/worker/forking.hpp"
#include "harness/worker/gate/reference_cache.hpp"
#include "results/records/backends.hpp"
#include "results/store/file_kinds.hpp"
#include "results/store/run_file.hpp"

namespace tune {
namespace {

// Waking the client for every short launch would disturb the launches.
constexpr double announcement_interval_s = 0.05;

void close_problem(const tune_plugin& plugin, OpenInstance& instance) {
  void* problem = std::exchange(instance.problem, nullptr);
  if (plugin.close != nullptr && problem != nullptr) plugin.close(problem);
}

// A launch binds its process to its backend and to its parameters that are per process. Code that is only for
// the reference might leave damage for which no trial could be blamed.
bool can_serve_any_trial_after(const Host& host) {
  return std::ranges::all_of(host.instance->declaration.variants, [&](const VariantInfo& variant) {
    return variant.backend == host.config.backend && backend_traits(variant.backend).has_device &&
           !variant.reference_only && std::ranges::none_of(variant.parameters, &Parameter::per_process);
  });
}

// The programs inherit the variable. A plugin that has CUDA code of its own goes by the device's number.
void pin_device_of_programs(const ProblemSpec& problem, const Declaration& declaration) {
  const auto is_program = [](const VariantInfo& variant) {
    return backend_traits(variant.backend).runs_outside_worker;
  };
  if (problem.pins_device && !problem.for_job && std::ranges::all_of(declaration.variants, is_program))
    setenv("CUDA_VISIBLE_DEVICES", problem.device_uuid.c_str(), 1);
}

}  // namespace

Service::~Service() {
  runner_.reset();
  if (!host_) return;
  // A job closes its own parts.
  if (host_->outputs) return;
  for (auto& [id, instance] : host_->instances) close_problem(host_->plugin, instance);
}

void Service::announce(const char* stage) {
  if (stage == announced_ && since_announced_.seconds() < announcement_interval_s) return;
  announced_ = stage;
  since_announced_ = {};
  Reply reply;
  reply.stage = stage;
  // In case this is the last that the client hears.
  if (announced_ == "prepare") {
    reply.trial.peak_bytes = static_cast<std::uint64_t>(meter::owned());
  } else {
    reply.trial.peak_bytes = meter::peak();
  }
  send_(reply);
}

// A plugin may keep what it has read for any later opening.
void Service::note_files_read_by(const std::function<void()>& work) {
  const std::optional<read_files::Stamps> files = read_files::during(work);
  if (files && read_files_) {
    read_files_->insert(files->begin(), files->end());
  } else {
    read_files_.reset();
  }
}

void Service::load(const std::string& path) {
  if (host_) return;
  note_files_read_by([&] { host_ = std::make_unique<Host>(load_plugin_(path), reference_file_); });
  runner_ = std::make_unique<TrialRunner>(*host_, [this](const char* stage) { announce(stage); });
  host_->renew_deadline = [this] {
    announced_.clear();
    // The deadline of a reference bounds only its launches.
    announce(host_->stage == PluginStage::reference ? "launch" : name_of(host_->stage).data());
  };
}

PluginInfo Service::describe() {
  const tune_plugin& plugin = host_->plugin;
  host_->settings.clear();
  host_->run(PluginStage::describe, plugin.describe);
  // CMake marks an option of several words with SHELL:, which no compiler sees.
  Build build{.compiler = text_of(plugin.compiler),
              .flags = join(split_list(replace_all(text_of(plugin.flags), "SHELL:", ""), " "), " "),
              .optimised = plugin.optimised != 0};
  // nvcc's -G turns the optimiser off for device code alone.
  if ((" " + build.flags + " ").find(" -G ") != std::string::npos) build.optimised = false;
  return {.name = plugin.name,
          .summary = text_of(plugin.summary),
          .build = build,
          .settings = host_->settings,
          .has_job = plugin.job != nullptr,
          .has_build = plugin.build != nullptr,
          .has_draft = plugin.draft != nullptr,
          .takes_any_setting = host_->takes_any_setting,
          .worker_program = text_of(plugin.worker_program)};
}

std::string Service::draft(const Request& request) {
  const char* text = nullptr;
  const std::filesystem::path folder = std::filesystem::path(request.output).parent_path();
  host_->run(PluginStage::describe, host_->plugin.draft, request.inputs.at(0).c_str(), request.entry.c_str(),
             folder.c_str(), &text);
  return text_of(text);
}

void Service::preload(const ProblemSpec& problem) {
  host_->problem = problem;
  host_->settings_json = settings_json(problem.settings);
  if (host_->plugin.preload != nullptr) host_->run(PluginStage::open, host_->plugin.preload);
}

// All instances are of the problem that came with the first.
void Service::open(const ProblemSpec& problem, const Instance& instance) {
  Host& host = *host_;
  if (host.instances.empty()) {
    host.problem = problem;
    host.settings_json = settings_json(problem.settings);
  }
  const bool is_new = host.instances.try_emplace(instance, OpenInstance{.id = instance}).second;
  runner_->select_instance(instance);
  if (!is_new && !host.instance->declaration.needs_survey) return;
  if (!is_new) {
    close_problem(host.plugin, *host.instance);
    *host.instance = {.id = instance};
  }
  if (instance.is_transient()) close_other_transients();
  note_files_read_by([&] { host.run(PluginStage::open, host.plugin.open, &host.instance->problem); });
  host.instance->files_read = read_files_;
  pin_device_of_programs(host.problem, host.instance->declaration);
}

// They are used one after another, and each holds a copy of the inputs.
void Service::close_other_transients() {
  Host& host = *host_;
  const auto is_other_transient = [&](const auto& entry) {
    return entry.first.is_transient() && &entry.second != host.instance;
  };
  for (auto& entry : host.instances) {
    if (!is_other_transient(entry)) continue;
    runner_->forget_instance(entry.first);
    close_problem(host.plugin, entry.second);
  }
  std::erase_if(host.instances, is_other_transient);
}

void Service::run_default(std::int32_t variant) {
  Host& host = *host_;
  host.config = default_configuration(host, variant);
  host.problem.method = {.warm_cache = true};
  runner_->drop_storage();
  try {
    Trial unused;
    runner_->launch_part(unused);
  } catch (const Failure& failure) {
    throw InputError("there is no reference: it is to come from {}, whose status is {}: {}",
                     to_string(host.config), name_of(failure.status), failure.what());
  }
  announce("reference");
}

void Service::compute_reference(Reply& reply) {
  Host& host = *host_;
  host.run_default = [&](std::int32_t variant) {
    has_run_default_ = true;
    run_default(variant);
    reply.needs_restart = reply.needs_restart || !can_serve_any_trial_after(host);
  };
  if (host.plugin.reference == nullptr) return;
  const ReferenceCache cache(host);
  if (const std::optional<CachedReference> cached = cache.load()) {
    host.references.store(host.instance->id, std::as_bytes(std::span(cached->bytes)));
    reply.reference_s = cached->computing_s;
    return;
  }
  const Method method = host.problem.method;
  const Stopwatch watch;
  const auto files = read_files::during(
      [&] { host.run(PluginStage::reference, host.plugin.reference, host.instance->problem); });
  reply.reference_s = watch.seconds();
  host.problem.method = method;
  runner_->drop_storage();
  // An interpreter may load the driver only for the next reference.
  reply.used_device = has_loaded_driver() || host.plugin.worker_program != nullptr;
  if (!files || !files->empty()) read_files_.reset();
  // An entry would not repeat what the plugin has said, nor follow a change of the code that a variant runs.
  const bool is_plain = !has_run_default_ && !reply.used_device && host.notes.empty() &&
                        host.gate_steps.empty() && host.answers.empty();
  if (is_plain && read_files_) cache.store(reply.reference_s);
}

// A compile error leaves the worker fit for the next.
void Service::build(const Configuration& config, Trial& trial) {
  host_->config = config;
  host_->metrics.clear();
  try {
    host_->run(PluginStage::build, host_->plugin.build, host_->instance->problem, variant_index(*host_));
    if (!host_->problem.for_build) trial.metrics = host_->metrics;
  } catch (const Failure& failure) {
    if (failure.needs_restart) throw;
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
  for (const std::string& input : host.instance->declaration.input_files) host.outputs->add_input(input);
  host.begin_part = [&] {
    runner_->drop_storage();
    host.instance->declaration = {};
    host.instance->buffers.clear();
  };
  host.execute_part = [&](void* part) {
    runner_->drop_storage();
    host.instance->problem = part;
    runner_->launch_part(total);
    announce("job");
  };
  host.progress = [&](std::size_t done, std::size_t all) {
    Reply reply;
    reply.progress = {static_cast<double>(done), static_cast<double>(all)};
    send_(reply);
  };
  host.announce_output = [&](const std::string& path) {
    Reply reply;
    reply.earlier_outputs[path] = file_stamp(path);
    if (!reply.earlier_outputs[path].empty()) send_(reply);
  };
  host.begin_part();
  close_problem(host.plugin, *host.instance);
  // A job that does not succeed may still have written files, and measured how far it came.
  const auto finish = [&] {
    host.outputs.reset();
    total.metrics = host.metrics;
  };
  try {
    host.run(PluginStage::job, host.plugin.job, request.output.c_str());
  } catch (const Failure&) {
    finish();
    throw;
  }
  finish();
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
    case Action::draft:
      load(request.problem.plugin_path);
      reply.draft = draft(request);
      break;
    case Action::preload:
      load(request.problem.plugin_path);
      preload(request.problem);
      break;
    case Action::open:
      load(request.problem.plugin_path);
      open(request.problem, request.instance);
      reply.declaration = host_->instance->declaration;
      reply.buffer_elements = host_->instance->buffer_elements();
      for (const BufferSpec& buffer : host_->instance->buffers) reply.buffer_counts.push_back(buffer.count);
      reply.loaded_code = loaded_code_digest();
      break;
    case Action::reference:
      runner_->select_instance(request.instance);
      host_->problem.defaults = request.problem.defaults;
      compute_reference(reply);
      break;
    case Action::build:
      runner_->select_instance(request.instance);
      build(request.config, reply.trial);
      break;
    case Action::job:
      run_job(request, reply.trial);
      break;
    case Action::fork:  // These two concern the process.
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
    reply.needs_restart = true;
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
    reply.passed_outputs = std::exchange(host_->newly_passed, {});
    reply.builds_ahead = std::exchange(host_->builds_ahead, std::nullopt);
    reply.gpu_sighting = host_->gpu_sighting();
  }
  return reply;
}

}  // namespace tune
