// The harness's side of the ABI: runs a plugin's stages and keeps what they say.
#pragma once

#include <exception>

#include "base/output_guard.hpp"
#include "harness/worker/memory/storage.hpp"

namespace tune {

enum class Stage : std::uint8_t { describe, open, reference, build, start, prepare, launch, check, job };
std::span<const std::string_view> names_of(Stage);

struct Host {
  explicit Host(const tune_plugin& loaded);
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  // Calls one of the plugin's stages. Throws its first complaint: a Failure, or an InputError.
  template <class Function, class... Arguments>
  void run(Stage next, Function function, Arguments... arguments) {
    const Stage outer = std::exchange(stage, next);
    const std::int32_t status = function(&table, arguments...);
    stage = outer;
    if (status != TUNE_OK || complaint) raise(next, status);
  }

  // Records why the stage fails, unless an earlier cause is known.
  void complain(std::int32_t status, const std::string& reason);

  tune_plugin plugin;
  tune_host table;
  Stage stage = Stage::describe;
  std::exception_ptr complaint;

  // Given to the plugin.
  ProblemSpec problem;
  std::string settings_json;
  Configuration config;
  Storage* storage = nullptr;
  std::map<std::size_t, Bytes> results;  // Host copies of the outputs, by buffer.

  // Said by the plugin.
  std::vector<Setting> settings;
  bool takes_any_setting = false;
  Declaration declaration;
  std::vector<BufferSpec> buffers;
  Metrics metrics;
  std::vector<std::string> notes;
  std::vector<std::string> gate_steps;
  std::vector<Answer> answers;

  // Steps cost an event each, so they are recorded only on request.
  bool records_steps = false;
  std::vector<std::string> steps;

  // What an external launch says that it took.
  struct Reported {
    double time_ms = 0;
    std::uint64_t peak_bytes = 0;
  };
  std::optional<Reported> reported;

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

 private:
  [[noreturn]] void raise(Stage failed, std::int32_t status);
};

// The functions that a plugin calls. `context` must be set to a Host.
tune_host make_host_table();

}  // namespace tune
