// The calls by which a plugin learns its problem and declares it.
#include <cmath>

#include "harness/worker/abi/declared.hpp"
#include "harness/worker/abi/host_calls.hpp"
#include "harness/worker/abi/library.hpp"
#include "harness/worker/gate/value_changes.hpp"

namespace tune {
namespace {

constexpr std::int32_t max_awkward_sizes = 8;

tune_purpose purpose_of(const Host& host) {
  if (host.problem.for_job && host.stage == PluginStage::open) return TUNE_FOR_JOB;
  if (host.problem.for_build) return TUNE_FOR_BUILD;
  if (host.instance->id.awkward > 0) return TUNE_FOR_AWKWARD_SIZE;
  return TUNE_FOR_SEARCH;
}

void add_buffer(OpenInstance& instance, const tune_buffer* raw) {
  const tune_buffer given = copy_known(raw);
  BufferSpec spec = with_changed_values(buffer_spec(raw, false), instance.id);
  if (spec.changed_values && (given.flags & TUNE_INITIAL_IS_WRITABLE) != 0) {
    std::ranges::copy(spec.initial_values(), static_cast<std::byte*>(const_cast<void*>(given.initial)));
    spec.initial = given.initial;
    spec.changed_values.reset();
  }
  if (!spec.initial_values().empty()) {
    instance.declaration.has_inputs = true;
    if (holds_real_values(spec)) instance.declaration.has_real_inputs = true;
  }
  instance.buffers.push_back(std::move(spec));
}

}  // namespace

void add_problem_calls(tune_host& table) {
  using enum PluginStage;
  table.add_setting = [](tune_host* self, const tune_setting* setting) {
    serve_call(self, "add_setting", {describe}, [&](Host& host) {
      if (text_of(copy_known(setting).name) == "*") {
        host.takes_any_setting = true;
      } else {
        add_setting(host.settings, setting);
      }
    });
  };
  table.settings_json = [](tune_host* self) { return host_of(self).settings_json.c_str(); };
  table.setting = [](tune_host* self, const char* name, tune_value* value) {
    return serve_call(self, "setting", any_stage,
                      [&](Host& host) { *value = abi_value_of(host.problem.settings, "setting", name); });
  };
  table.purpose = [](tune_host* self) -> std::int32_t { return purpose_of(host_of(self)); };
  table.seed = [](tune_host* self) {
    host_of(self).instance->declaration.generated = true;
    return host_of(self).seed();
  };
  table.add_family = [](tune_host* self, const char* name) {
    bool is_wanted = false;
    serve_call(self, "add_family", {open, job}, [&](Host& host) {
      std::vector<std::string>& families = host.instance->declaration.families;
      auto found = std::ranges::find(families, text_of(name));
      if (found == families.end()) found = families.insert(found, text_of(name));
      is_wanted = found - families.begin() + 1 == host.instance->id.family;
    });
    return is_wanted ? 1 : 0;
  };
  table.awkward_size = [](tune_host* self, std::int32_t count) {
    OpenInstance& instance = *host_of(self).instance;
    instance.declaration.awkward_sizes = std::clamp(count, 0, max_awkward_sizes);
    return instance.id.awkward;
  };
  table.set_build = [](tune_host* self, const char* compiler, const char* flags) {
    serve_call(self, "set_build", {open}, [&](Host& host) {
      host.instance->declaration.build = {.compiler = text_of(compiler), .flags = text_of(flags)};
    });
  };
  table.add_library = [](tune_host* self, const char* name, const char* version) {
    serve_call(self, "add_library", {open, job},
               [&](Host& host) { host.instance->declaration.libraries[text_of(name)] = text_of(version); });
  };
  table.add_shipping = [](tune_host* self, const tune_shipping* theirs) {
    serve_call(self, "add_shipping", {open}, [&](Host& host) {
      const tune_shipping shipping = copy_known(theirs);
      host.instance->declaration.shipping.push_back({.parameter = text_of(shipping.parameter),
                                                     .macro = text_of(shipping.macro),
                                                     .option = text_of(shipping.option),
                                                     .remark = text_of(shipping.remark),
                                                     .is_switch = (shipping.flags & TUNE_SWITCH) != 0});
    });
  };
  table.needs_survey = [](tune_host* self) {
    serve_call(self, "needs_survey", {open},
               [](Host& host) { host.instance->declaration.needs_survey = true; });
  };
  table.memory_limit = [](tune_host* self) {
    const Host& host = host_of(self);
    return host.max_memory_bytes().value_or(host.problem.gpu_memory_bytes);
  };
  table.compute_capability = [](tune_host* self) { return host_of(self).problem.compute_capability; };
  table.device = [](tune_host* self) { return host_of(self).problem.device; };
  table.workspace = [](tune_host* self) { return host_of(self).problem.workspace.c_str(); };
  table.add_input_file = [](tune_host* self, const char* path) {
    serve_call(self, "add_input_file", {open, job}, [&](Host& host) {
      host.instance->declaration.input_files.push_back(text_of(path));
      if (host.outputs) host.outputs->add_input(text_of(path));
    });
  };
  table.add_source_file = [](tune_host* self, const char* path) {
    serve_call(self, "add_source_file", {open},
               [&](Host& host) { host.instance->declaration.source_files.push_back(text_of(path)); });
  };
  table.add_source_digest = [](tune_host* self, const char* text) {
    serve_call(self, "add_source_digest", {open},
               [&](Host& host) { host.instance->declaration.source_digests.push_back(text_of(text)); });
  };
  table.lock_folder = [](tune_host* self, const char* path) {
    serve_call(self, "lock_folder", {open},
               [&](Host& host) { host.instance->declaration.locked_folders.push_back(text_of(path)); });
  };
  table.set_work = [](tune_host* self, double flops, double bytes) {
    serve_call(self, "set_work", {open, job}, [&](Host& host) {
      if (flops > 0 && std::isfinite(flops)) host.instance->declaration.flops = flops;
      if (bytes > 0 && std::isfinite(bytes)) host.instance->declaration.bytes = bytes;
    });
  };
  table.add_variant = [](tune_host* self, const tune_variant* variant) {
    const auto id = static_cast<std::int32_t>(host_of(self).instance->declaration.variants.size());
    const auto add = [&](Host& host) { add_variant(host.instance->declaration.variants, variant); };
    return serve_call(self, "add_variant", {open, job}, add) == 0 ? id : -1;
  };
  table.add_parameter = [](tune_host* self, std::int32_t variant, const tune_parameter* parameter) {
    serve_call(self, "add_parameter", {open, job}, [&](Host& host) {
      add_parameter(declared_item(host.instance->declaration.variants, variant, "variant"), parameter);
    });
  };
  table.add_constraint = [](tune_host* self, std::int32_t variant, const char* expression) {
    serve_call(self, "add_constraint", {open, job}, [&](Host& host) {
      declared_item(host.instance->declaration.variants, variant, "variant")
          .constraints.push_back(text_of(expression));
    });
  };
  table.add_buffer = [](tune_host* self, const tune_buffer* buffer) {
    const auto id = static_cast<std::int32_t>(host_of(self).instance->buffers.size());
    const auto add = [&](Host& host) { add_buffer(*host.instance, buffer); };
    return serve_call(self, "add_buffer", {open, job}, add) == 0 ? id : -1;
  };
}

}  // namespace tune
