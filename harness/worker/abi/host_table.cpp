// The functions that a plugin calls. None lets an exception out.
#include <cmath>
#include <mutex>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "harness/worker/abi/declared.hpp"
#include "harness/worker/abi/host.hpp"
#include "harness/worker/abi/library.hpp"
#include "harness/worker/gate/reference_store.hpp"
#include "harness/worker/memory/meter.hpp"

namespace tune {
namespace {

using enum Stage;

Host& host_of(tune_host* table) {
  return *static_cast<Host*>(table->context);
}

// Runs `body` if the current stage is one of `allowed` (none means any). Returns 0, or -1 after
// recording what went wrong.
template <class Body>
std::int32_t serve(tune_host* table, const char* call, std::initializer_list<Stage> allowed,
                   Body body) noexcept {
  Host& host = host_of(table);
  const meter::Pause pause;
  try {
    if (allowed.size() > 0 && std::ranges::find(allowed, host.stage) == allowed.end()) {
      throw InputError("the plugin calls {} in its {} stage, where that is not allowed", call,
                       name_of(host.stage));
    }
    body(host);
    return 0;
  } catch (...) {
    static std::mutex complaining;  // write_file may fail on several threads.
    const std::scoped_lock lock(complaining);
    if (!host.complaint) host.complaint = std::current_exception();
    return -1;
  }
}

// For a call that runs stages. Those are metered, so they must run outside the pause that serve() holds.
template <class Body>
std::int32_t nested(tune_host* table, const char* call, Stage allowed, Body body) noexcept {
  Host& host = host_of(table);
  if (serve(table, call, {allowed}, [](Host&) {}) != 0 || host.complaint) return -1;
  try {
    body(host);
    return 0;
  } catch (...) {
    host.complaint = std::current_exception();
    return -1;
  }
}

tune_value look_up(const Values& values, const char* what, const char* name) {
  const auto found = values.find(std::string_view(name != nullptr ? name : ""));
  if (found != values.end()) return to_abi(found->second);
  throw InputError("the plugin reads the {} '{}', which is not declared or not active", what, text_of(name));
}

template <class Items>
auto& item_at(Items& items, std::int32_t id, const char* what) {
  if (id < 0 || static_cast<std::size_t>(id) >= items.size()) {
    throw InputError("the plugin uses {} {}, which it did not declare", what, id);
  }
  return items[static_cast<std::size_t>(id)];
}

void give(tune_view* theirs, tune_view ours) {
  ours.size = theirs->size;
  std::memcpy(theirs, &ours, std::min(theirs->size, sizeof ours));
}

tune_view view_of(Host& host, std::int32_t id) {
  const BufferSpec& spec = item_at(host.buffers, id, "buffer");
  if (host.stage == prepare || host.stage == launch)
    return host.storage->declared(static_cast<std::size_t>(id)).view();
  const auto result = host.results.find(static_cast<std::size_t>(id));
  if (result == host.results.end())
    throw InputError("the plugin views '{}', which holds no result", spec.name);
  return {sizeof(tune_view), result->second.data(), spec.count, 0, 0};
}

void add_reporting(tune_host& table) {
  table.fail = [](tune_host* self, std::int32_t status, const char* reason) {
    serve(self, "fail", {}, [&](Host& host) { host.complain(status, text_of(reason)); });
    return status;
  };
  table.metric = [](tune_host* self, const char* name, double value) {
    serve(self, "metric", {}, [&](Host& host) {
      if (std::isfinite(value)) host.metrics[text_of(name)] = value;
    });
  };
  table.note = [](tune_host* self, const char* text) {
    serve(self, "note", {}, [&](Host& host) {
      if (host.notes.size() < 100) host.notes.push_back(shorten(text_of(text), 2000));
    });
  };
}

void add_problem(tune_host& table) {
  table.add_setting = [](tune_host* self, const tune_setting* setting) {
    serve(self, "add_setting", {describe}, [&](Host& host) {
      if (text_of(copy_known(setting).name) == "*") {
        host.takes_any_setting = true;
      } else {
        add_setting(host.settings, setting);
      }
    });
  };
  table.settings_json = [](tune_host* self) { return host_of(self).settings_json.c_str(); };
  table.setting = [](tune_host* self, const char* name, tune_value* value) {
    return serve(self, "setting", {},
                 [&](Host& host) { *value = look_up(host.problem.settings, "setting", name); });
  };
  table.purpose = [](tune_host* self) -> std::int32_t {
    if (host_of(self).problem.for_job && host_of(self).stage == open) return TUNE_FOR_JOB;
    if (host_of(self).problem.for_build) return TUNE_FOR_BUILD;
    return host_of(self).problem.awkward ? TUNE_FOR_AWKWARD_SIZE : TUNE_FOR_SEARCH;
  };
  table.seed = [](tune_host* self) {
    host_of(self).declaration.generated = true;
    return host_of(self).problem.seed;
  };
  table.add_input_file = [](tune_host* self, const char* path) {
    serve(self, "add_input_file", {open, job}, [&](Host& host) {
      host.declaration.input_files.push_back(text_of(path));
      if (host.outputs) host.outputs->add_input(text_of(path));
    });
  };
  table.set_work = [](tune_host* self, double flops, double bytes) {
    serve(self, "set_work", {open, job}, [&](Host& host) {
      if (flops > 0 && std::isfinite(flops)) host.declaration.flops = flops;
      if (bytes > 0 && std::isfinite(bytes)) host.declaration.bytes = bytes;
    });
  };
}

void add_declarations(tune_host& table) {
  table.add_variant = [](tune_host* self, const tune_variant* variant) {
    const auto id = static_cast<std::int32_t>(host_of(self).declaration.variants.size());
    const auto add = [&](Host& host) { add_variant(host.declaration.variants, variant); };
    return serve(self, "add_variant", {open, job}, add) == 0 ? id : -1;
  };
  table.add_parameter = [](tune_host* self, std::int32_t variant, const tune_parameter* parameter) {
    serve(self, "add_parameter", {open, job}, [&](Host& host) {
      add_parameter(item_at(host.declaration.variants, variant, "variant"), parameter);
    });
  };
  table.add_constraint = [](tune_host* self, std::int32_t variant, const char* expression) {
    serve(self, "add_constraint", {open, job}, [&](Host& host) {
      item_at(host.declaration.variants, variant, "variant").constraints.push_back(text_of(expression));
    });
  };
  table.add_buffer = [](tune_host* self, const tune_buffer* buffer) {
    const auto id = static_cast<std::int32_t>(host_of(self).buffers.size());
    const auto add = [&](Host& host) { host.buffers.push_back(buffer_spec(buffer, false)); };
    return serve(self, "add_buffer", {open, job}, add) == 0 ? id : -1;
  };
}

void add_trial(tune_host& table) {
  table.parameter = [](tune_host* self, const char* name, tune_value* value) {
    return serve(self, "parameter", {build, start, prepare, launch, job}, [&](Host& host) {
      *value = text_of(name) == "backend" ? tune_value{TUNE_TEXT, 0, 0, host.config.backend.c_str()}
                                          : look_up(host.config.parameters, "parameter", name);
    });
  };
  table.view = [](tune_host* self, std::int32_t id, tune_view* view) {
    return serve(self, "view", {prepare, launch, check, job, reference},
                 [&](Host& host) { give(view, view_of(host, id)); });
  };
  table.allocate = [](tune_host* self, const tune_buffer* buffer, tune_view* view) {
    return serve(self, "allocate", {prepare, launch},
                 [&](Host& host) { give(view, host.storage->allocate(buffer_spec(buffer, true)).view()); });
  };
  table.stream = [](tune_host* self) {
    return host_of(self).storage != nullptr ? host_of(self).storage->backend().stream() : nullptr;
  };
  table.step = [](tune_host* self, const char* name) {
    if (!host_of(self).records_steps) return;
    serve(self, "step", {launch}, [&](Host& host) {
      host.steps.push_back(text_of(name));
      host.storage->backend().mark();
    });
  };
  table.store_reference = [](tune_host* self, const void* data, std::size_t bytes) {
    serve(self, "store_reference", {reference},
          [&](Host&) { store_reference({static_cast<const std::byte*>(data), bytes}); });
  };
  table.load_reference = [](tune_host* self, std::size_t* bytes) -> const void* {
    ConstBytes stored;
    serve(self, "load_reference", {check}, [&](Host&) { stored = load_reference(); });
    *bytes = stored.size();
    return stored.data();
  };
}

void add_outside_code(tune_host& table) {
  table.memory_limit = [](tune_host* self) {
    const ProblemSpec& problem = host_of(self).problem;
    return problem.method.max_memory_bytes.value_or(problem.gpu_memory_bytes);
  };
  table.compute_capability = [](tune_host* self) { return host_of(self).problem.compute_capability; };
  table.workspace = [](tune_host* self) { return host_of(self).problem.workspace.c_str(); };
  table.add_source_file = [](tune_host* self, const char* path) {
    serve(self, "add_source_file", {open},
          [&](Host& host) { host.declaration.source_files.push_back(text_of(path)); });
  };
  table.add_gate_step = [](tune_host* self, const char* text) {
    serve(self, "add_gate_step", {open, reference, check},
          [&](Host& host) { host.gate_steps.push_back(text_of(text)); });
  };
  table.add_source_digest = [](tune_host* self, const char* text) {
    serve(self, "add_source_digest", {open},
          [&](Host& host) { host.declaration.source_digests.push_back(text_of(text)); });
  };
  table.lock_folder = [](tune_host* self, const char* path) {
    serve(self, "lock_folder", {open},
          [&](Host& host) { host.declaration.locked_folders.push_back(text_of(path)); });
  };
  table.keep_answer = [](tune_host* self, const tune_answer* raw) {
    serve(self, "keep_answer", {reference, check}, [&](Host& host) {
      const tune_answer given = copy_known(raw);
      Answer answer = make_answer(text_of(given.name),
                                  {.exact = {static_cast<const char*>(given.exact), given.exact_bytes},
                                   .values = {given.values, given.count},
                                   .relative = given.relative,
                                   .absolute = given.absolute});
      if (host.declaration.generated) answer.seed = host.problem.seed;
      host.answers.push_back(std::move(answer));
    });
  };
  table.run_default = [](tune_host* self, std::int32_t variant) {
    return nested(self, "run_default", reference, [&](Host& host) { host.run_default(variant); });
  };
  table.report = [](tune_host* self, double time_ms, std::uint64_t peak_bytes) {
    serve(self, "report", {launch}, [&](Host& host) {
      if (host.config.backend != "external" || !(time_ms > 0) || !std::isfinite(time_ms))
        throw InputError("the plugin reports a time, which must be positive and of the external backend");
      host.reported = {time_ms, peak_bytes};
    });
  };
}

void add_job(tune_host& table) {
  table.begin_part = [](tune_host* self) {
    serve(self, "begin_part", {job}, [](Host& host) { host.begin_part(); });
  };
  table.execute_part = [](tune_host* self, void* part) {
    return nested(self, "execute_part", job, [&](Host& host) { host.execute_part(part); });
  };
  table.progress = [](tune_host* self, std::size_t done, std::size_t total) {
    serve(self, "progress", {job, reference, prepare, launch, check}, [&](Host& host) {
      if (host.progress) {
        host.progress(done, total);
      } else if (std::ranges::count(host.declaration.variants, "external", &VariantInfo::backend) > 0) {
        host.renew_deadline();
      }
    });
  };
  table.write_file = [](tune_host* self, const char* path, const void* data, std::size_t bytes) {
    return serve(self, "write_file", {job}, [&](Host& host) {
      host.outputs->claim_under(host.output, text_of(path), false);
      host.outputs->write(text_of(path), {static_cast<const char*>(data), bytes});
    });
  };
  table.claim_output = [](tune_host* self, const char* path, std::uint32_t flags) {
    return serve(self, "claim_output", {job}, [&](Host& host) {
      host.outputs->claim_under(host.output, text_of(path), (flags & TUNE_MAY_REPLACE) != 0);
    });
  };
}

}  // namespace

tune_host make_host_table() {
  tune_host table{};
  table.size = sizeof table;
  add_reporting(table);
  add_problem(table);
  add_declarations(table);
  add_trial(table);
  add_outside_code(table);
  add_job(table);
  return table;
}

}  // namespace tune
