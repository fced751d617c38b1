// The harness's side of the ABI: runs a plugin's stages and keeps what they say.
#pragma once

#include <exception>
#include <mutex>

#include "base/output_guard.hpp"
#include "harness/worker/abi/read_files.hpp"
#include "harness/worker/gate/partial_results.hpp"
#include "harness/worker/gate/reference_store.hpp"
#include "harness/worker/memory/footprint.hpp"
#include "harness/worker/profile/program_watch.hpp"

namespace tune {

enum class PluginStage : std::uint8_t {
  describe,
  open,
  reference,
  build,
  start,
  prepare,
  launch,
  check,
  job
};
std::span<const std::string_view> names_of(PluginStage);

// What the plugin made of one instance in `open`.
struct OpenInstance {
  Instance id;
  void* problem = nullptr;  // The plugin's own. In a job, that of the current part.
  Declaration declaration;
  std::vector<BufferSpec> buffers;
  // All that the plugin had read in this process when this was open. Null if that is not known.
  std::optional<read_files::Stamps> files_read;

  [[nodiscard]] std::uint64_t buffer_elements() const {
    std::uint64_t elements = 0;
    for (const BufferSpec& buffer : buffers) elements += buffer.count;
    return elements;
  }
};

struct Host {
  // `reference_file` is the client's memory file.
  Host(const tune_plugin& loaded, int reference_file);
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  // Calls one of the plugin's stages. Throws its first error: a Failure, or an InputError.
  template <class Function, class... Arguments>
  void run(PluginStage next, Function function, Arguments... arguments) {
    const PluginStage outer = std::exchange(stage, next);
    const std::int32_t status = function(&table, arguments...);
    stage = outer;
    if (status != TUNE_OK || has_error()) raise(next, status);
  }

  // Both record why the stage fails, unless an earlier cause is known.
  void fail(std::int32_t status, const std::string& reason);
  void keep_error(const std::exception_ptr& error);
  [[nodiscard]] bool has_error() const { return error_ != nullptr; }

  // Of the current instance.
  [[nodiscard]] std::uint64_t seed() const { return problem.seed + instance->id.seed_offset; }
  [[nodiscard]] std::optional<std::uint64_t> max_memory_bytes() const;

  // Null unless programs are watched. The first call starts NVML, after which this process must not fork.
  ProgramWatch* program_watch();
  [[nodiscard]] std::optional<std::vector<std::string>> gpu_sighting() const;

  tune_plugin plugin;
  tune_host table{};
  PluginStage stage = PluginStage::describe;

  // They stay open, so that changing between them costs only a copy of the inputs.
  std::map<Instance, OpenInstance> instances;
  OpenInstance* instance;  // The one that stages work on. Never null.
  ReferenceStore references;

  // Given to the plugin.
  ProblemSpec problem;
  std::string settings_json;
  Configuration config;
  Storage* storage = nullptr;
  std::map<std::size_t, Bytes> results;  // Host copies of the outputs, by buffer.

  // Said by the plugin.
  std::vector<Setting> settings;
  bool takes_any_setting = false;
  Metrics metrics;
  std::vector<std::string> notes;
  std::vector<std::string> gate_steps;
  std::vector<Answer> answers;
  std::optional<bool> builds_ahead;
  std::vector<PartialResults> partial_results;  // Of the configuration that is prepared.

  // The metrics of outputs that have passed the check in any worker, by their instance and hash.
  std::map<std::pair<Instance, std::string>, Metrics> passed_outputs;
  std::vector<PassedOutputs> newly_passed;  // For the client.

  // Steps cost an event each, so they are recorded only on request.
  bool records_steps = false;
  std::vector<std::string> steps;

  // What an external launch says that it took.
  struct Reported {
    double time_ms = 0;
    std::uint64_t peak_bytes = 0;
  };
  std::optional<Reported> reported;
  std::optional<PooledMemory> pooled_memory;
  bool times_parts = false;
  Metrics parts_ms;

  // Set for the reference.
  std::function<void(std::int32_t variant)> run_default;

  // Tells the client that a launch begins, which starts its deadline anew.
  std::function<void()> renew_deadline;

  // Set for a job.
  std::optional<OutputGuard> outputs;
  std::filesystem::path output;  // The file or folder that the user named.
  std::function<void()> begin_part;
  std::function<void(void* part)> execute_part;
  std::function<void(std::size_t done, std::size_t total)> progress;
  std::function<void(const std::string& path)> announce_output;

 private:
  [[noreturn]] void raise(PluginStage failed, std::int32_t status);

  OpenInstance before_open_;  // Stands in until the first is opened.
  std::mutex error_mutex_;    // write_file may fail on several threads.
  std::exception_ptr error_;
  std::optional<ProgramWatch> program_watch_;
};

}  // namespace tune
