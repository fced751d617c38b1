// The calls of a plugin whose launches are other programs.
#include <cmath>

#include "harness/worker/abi/declared.hpp"
#include "harness/worker/abi/host_calls.hpp"
#include "results/records/backends.hpp"

namespace tune {
namespace {

// A launch that has used a GPU has the peak of that GPU's memory.
std::uint64_t peak_of_program(Host& host, std::uint64_t resident_bytes) {
  const GpuUse use = host.program_watch() != nullptr ? host.program_watch()->measured_use() : GpuUse{};
  if (!use.is_used) return resident_bytes;
  if (!use.peak_bytes && host.max_memory_bytes())
    throw Failure(Status::invalid,
                  "NVML shows none of the program's GPU memory, so it cannot be held to --max-memory");
  std::string note;
  if (!use.peak_bytes) note = "NVML showed no GPU memory for a launch, which has its resident peak instead";
  if (use.peak_is_of_whole_gpu)
    note =
        "NVML does not give the memory of the program's processes here, so a peak is the growth of the GPU's "
        "used memory, to which other processes add";
  if (!note.empty() && std::ranges::count(host.notes, note) == 0) host.notes.push_back(note);
  return use.peak_bytes.value_or(resident_bytes);
}

}  // namespace

void add_program_calls(tune_host& table) {
  using enum PluginStage;
  table.report = [](tune_host* self, double time_ms, std::uint64_t peak_bytes) {
    serve_call(self, "report", {launch}, [&](Host& host) {
      const bool is_time = time_ms > 0 && std::isfinite(time_ms);
      if (!is_time || !backend_traits(host.config.backend).runs_outside_worker)
        throw InputError("the plugin reports a time, which must be positive and of the external backend");
      host.reported = {.time_ms = time_ms, .peak_bytes = peak_of_program(host, peak_bytes)};
    });
  };
  table.begin_program = [](tune_host* self) {
    return serve_call(self, "begin_program", {reference, launch, check}, [](Host& host) {
      if (ProgramWatch* watch = host.program_watch()) watch->begin();
    });
  };
  table.watch_program = [](tune_host* self) {
    double pause_s = HUGE_VAL;
    const std::int32_t status =
        serve_call(self, "watch_program", {reference, launch, check}, [&](Host& host) {
          if (ProgramWatch* watch = host.program_watch()) pause_s = watch->look();
        });
    return status == 0 ? pause_s : -1;
  };
  table.add_part = [](tune_host* self, const tune_part* part) {
    serve_call(self, "add_part", {open}, [&](Host& host) { add_part(host.instance->declaration, part); });
  };
  table.wants_parts = [](tune_host* self) { return host_of(self).times_parts ? 1 : 0; };
  table.report_part = [](tune_host* self, const char* name, double time_ms) {
    serve_call(self, "report_part", {launch}, [&](Host& host) {
      if (time_ms > 0 && std::isfinite(time_ms)) host.parts_ms[text_of(name)] = time_ms;
    });
  };
  table.allow_building_ahead = [](tune_host* self, std::int32_t allowed) {
    host_of(self).builds_ahead = allowed != 0;
  };
}

}  // namespace tune
