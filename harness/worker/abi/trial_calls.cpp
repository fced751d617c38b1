// The calls by which a configuration gets its parameters, its memory and its stream.
#include <cstring>

#include "harness/worker/abi/declared.hpp"
#include "harness/worker/abi/defaults.hpp"
#include "harness/worker/abi/host_calls.hpp"
#include "harness/worker/gate/failure.hpp"

namespace tune {
namespace {

// Fills in as much as the plugin's struct has room for.
void give_view(tune_view* theirs, tune_view ours) {
  ours.size = theirs->size;
  std::memcpy(theirs, &ours, std::min(theirs->size, sizeof ours));
}

tune_view view_of(Host& host, std::int32_t id) {
  const BufferSpec& spec = declared_item(host.instance->buffers, id, "buffer");
  const auto index = static_cast<std::size_t>(id);
  if (host.stage == PluginStage::prepare || host.stage == PluginStage::launch)
    return host.storage->declared(index).view();
  const auto result = host.results.find(index);
  if (result == host.results.end())
    throw InputError("the plugin views '{}', which holds no result", spec.name);
  return {.size = sizeof(tune_view), .data = result->second.data(), .count = spec.count};
}

tune_view allocate_partials(Host& host, std::int32_t id, std::size_t rows, std::int32_t reduction) {
  BufferSpec spec = declared_item(host.instance->buffers, id, "buffer");
  if (spec.access != TUNE_OUT || spec.place != TUNE_DEVICE || spec.record_bytes > 0)
    throw InputError("'{}' cannot have partial results: it is no output of numbers on the device", spec.name);
  if (reduction < TUNE_SUM || reduction > TUNE_MAX) throw InputError("{} is no tune_reduction", reduction);
  if (rows == 0 || rows > SIZE_MAX / 2 / std::max<std::size_t>(spec.bytes(), 1))
    throw Failure(Status::invalid, fmt::format("'{}' cannot have {} partial results", spec.name, rows));
  spec.name += " (partial results)";
  spec.access = TUNE_SCRATCH;
  spec.count *= rows;
  Buffer& allocated = host.storage->allocate(spec);
  host.partial_results.push_back({.rows = &allocated,
                                  .output = &host.storage->declared(static_cast<std::size_t>(id)),
                                  .reduction = static_cast<tune_reduction>(reduction)});
  return allocated.view();
}

tune_value parameter_of(const Configuration& config, const char* name) {
  if (text_of(name) == "backend") return {.kind = TUNE_TEXT, .text = config.backend.c_str()};
  return abi_value_of(config.parameters, "parameter", name);
}

}  // namespace

void add_trial_calls(tune_host& table) {
  using enum PluginStage;
  table.parameter = [](tune_host* self, const char* name, tune_value* value) {
    return serve_call(self, "parameter", {reference, build, start, prepare, launch, job}, [&](Host& host) {
      // A reference gets the default configuration's.
      if (host.stage == reference) host.config = default_configuration(host, -1);
      *value = parameter_of(host.config, name);
    });
  };
  table.view = [](tune_host* self, std::int32_t id, tune_view* view) {
    return serve_call(self, "view", {prepare, launch, check, job, reference},
                      [&](Host& host) { give_view(view, view_of(host, id)); });
  };
  table.allocate = [](tune_host* self, const tune_buffer* buffer, tune_view* view) {
    return serve_call(self, "allocate", {prepare, launch}, [&](Host& host) {
      const Buffer& allocated = host.storage->allocate(buffer_spec(buffer, true));
      give_view(view, allocated.view());
    });
  };
  table.allocate_partials = [](tune_host* self, std::int32_t id, std::size_t rows, std::int32_t reduction,
                               tune_view* view) {
    return serve_call(self, "allocate_partials", {prepare},
                      [&](Host& host) { give_view(view, allocate_partials(host, id, rows, reduction)); });
  };
  table.report_memory = [](tune_host* self, std::uint64_t held_bytes, std::uint64_t peak_bytes) {
    serve_call(self, "report_memory", {launch}, [&](Host& host) {
      host.pooled_memory = {.held_bytes = held_bytes, .peak_bytes = peak_bytes};
    });
  };
  table.stream = [](tune_host* self) {
    return host_of(self).storage != nullptr ? host_of(self).storage->backend().stream() : nullptr;
  };
  table.step = [](tune_host* self, const char* name) {
    if (!host_of(self).records_steps) return;
    serve_call(self, "step", {launch}, [&](Host& host) {
      host.steps.push_back(text_of(name));
      host.storage->backend().mark();
    });
  };
}

}  // namespace tune
