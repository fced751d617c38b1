// What a client and its worker say to each other.
#pragma once

#include "results/records/declaration.hpp"

namespace tune {

// Where a worker finds its socket, and the memory file that holds the problem's references.
inline constexpr int channel_descriptor = 3;
inline constexpr int reference_descriptor = 4;

struct Hardware {
  Cpu cpu;
  std::vector<Gpu> gpus;
  std::optional<std::string> driver;
  std::string no_gpu_reason;
  TUNE_FIELDS(cpu, gpus, driver, no_gpu_reason)
};

// How the harness makes other input values from a problem's own. value_changes.hpp has the rules.
enum class ValueChange : std::uint8_t { none, shrunk, scrambled };
std::span<const std::string_view> names_of(ValueChange);

// A set of input values with its reference. The default is the problem as the user gave it. A problem that is
// generated has any number of others, which the plugin makes when it is opened with their seed.
struct Instance {
  std::uint64_t seed_offset = 0;  // Added to the problem's seed.
  int awkward = 0;                // From 1: at one of the sizes that divide by nothing.
  int family = 0;                 // From 1: one of the declaration's families.
  ValueChange change = ValueChange::none;
  int change_step = 0;  // Each gives different values for the same change.
  TUNE_FIELDS(seed_offset, awkward, family, change, change_step)

  auto operator<=>(const Instance&) const = default;
  [[nodiscard]] bool is_default() const { return *this == Instance{}; }
  // A worker holds one of these at a time.
  [[nodiscard]] bool is_transient() const { return family > 0 || awkward > 0; }
};

// What a run does about the GPUs that the programs of the external backend may use. The texts are UUIDs.
struct ProgramGpus {
  std::vector<std::string> watched;  // Empty if nothing is to be watched.
  std::vector<std::string> locked;   // A program that uses another one is stopped.
  bool is_stated = false;            // The user says that it uses one, also where none of its processes does.
  bool is_measured = true;           // Otherwise its peak stays that of its resident memory.
  TUNE_FIELDS(watched, locked, is_stated, is_measured)

  bool operator==(const ProgramGpus&) const = default;
};

// All that a worker needs to set a problem up.
struct ProblemSpec {
  std::string plugin_path;
  std::string worker_program;  // Empty for tune-worker.
  Values settings;
  std::uint64_t seed = 0;
  bool for_job = false;
  bool for_build = false;
  Method method;
  int device = 0;
  std::string device_uuid;  // Empty without a GPU.
  int compute_capability = 0;
  std::uint64_t gpu_memory_bytes = 0;
  std::string workspace;
  bool guards = true;     // Off under a sanitizer, to which a guard band is valid memory.
  double timeout_s = 30;  // The limits on opening and on the reference follow from it.
  // For `reference`: what run_default launches, which is each variant's default as the constraints allow it.
  // Without one for a variant, its parameters have their first values.
  std::vector<Configuration> defaults;
  bool pins_device = false;  // Programs are to see no GPU but that of device_uuid.
  ProgramGpus program_gpus;
  TUNE_FIELDS(plugin_path, worker_program, settings, seed, for_job, for_build, method, device, device_uuid,
              compute_capability, gpu_memory_bytes, workspace, guards, timeout_s, defaults, pins_device,
              program_gpus)
};

enum class Action : std::uint8_t {
  probe,      // -> hardware
  probe_cpu,  // -> hardware, without waking the GPU driver
  ceilings,   // -> cpu_ceilings
  describe,   // -> plugin
  draft,      // Of a config file for the first of `inputs`, to be saved as `output`. -> draft
  open,       // Adds an instance to those that the worker holds. -> declaration
  preload,    // Makes this process a server, which does nothing but fork.
  fork,       // Comes with the descriptors of a new worker's socket, output and references. -> forked_pid
  reference,  // Computes and stores the instance's.
  build,      // Compiles a configuration.
  attach,     // Starts the configuration's backend and gives the problem its buffers.
  screen,     // A few launches, of which all but the first are timed.
  verify,     // Prepares, and makes `launches` checked launches.
  compare_values,  // Launches on the other values, unless `launches` is 0, and then on its own. -> response
  first_sight,     // Launches twice on each of up to `launches` steps of the other values. ->
                   // first_and_repeat_ms
  test_check,      // Tries the check on faulty outputs, for about `limit_s`. -> check_misses
  sample,          // One timed launch, after `launches` untimed ones. -> disturbance
  energy,          // A loop long enough for the energy counter.
  profile,         // -> profile. The worker can time nothing after it, nor after the next two.
  counters,        // -> profile, whose kernels have only their symbols and counters.
  accesses,  // -> profile, with the accesses of the kernel `entry`. It must be the worker's first trial.
  job,
  quit
};
std::span<const std::string_view> names_of(Action);

// What is asked of the outputs of a launch on other values.
enum class OtherOutputs : std::uint8_t {
  unjudged,
  different,  // They must not be those of the instance's own values.
  checked     // They must pass the check of their own instance, whose reference must have been computed.
};
std::span<const std::string_view> names_of(OtherOutputs);

// Outputs that have passed the check. Equal ones need no other, in whichever worker they come about.
struct PassedOutputs {
  Instance instance;
  std::string hash;
  Metrics metrics;  // What the check reported.
  TUNE_FIELDS(instance, hash, metrics)
};

using BufferCounts = std::vector<std::uint64_t>;

struct Request {
  Action action = Action::probe;
  ProblemSpec problem;
  Instance instance;  // For every action after `open`, one that was opened.
  Configuration config;
  int launches = 0;
  bool checked = false;
  // For verify, sample and energy: values that take turns with the instance's own, in the same buffers and
  // without a new preparation.
  std::optional<Instance> other_values;
  OtherOutputs other_outputs = OtherOutputs::unjudged;
  std::optional<std::uint64_t> max_bytes;  // With other values: stands in for --max-memory.
  // For verify: it stops short of `launches` after `limit_s`, and goes on past them until `extra_s`.
  std::optional<double> limit_s;
  double extra_s = 0;
  // For screen and test_check: the check must also refuse each output once that is wholly corrupted.
  bool tests_check = false;
  std::optional<double> loser_ms;  // A first sample slower than this is the only one.
  // For sample: the device clock gives the span of the device's work, which is 0 if that is not known.
  ClockKind clock = ClockKind::launch;
  bool times_launching = false;  // For screen and sample on a device. -> launching_ms
  double span_below_ms = 0;      // For screen: a launch that is shorter also gets its span. -> span_ms
  bool times_parts = false;      // Of a program. A screening is then a single launch.
  std::vector<PassedOutputs> passed_outputs;  // Those that this worker has not heard of yet.
  // The worker forgets all outputs that have passed: another configuration may have damaged the check that
  // passed them.
  bool checks_anew = false;
  std::string output;
  std::vector<std::string> inputs;  // Of a job: the files that it must not replace.
  bool overwrite = false;           // It may replace files that are not ours.
  std::string entry;  // The function that a draft is for, or the kernel whose accesses are counted.
  TUNE_FIELDS(action, problem, instance, config, launches, checked, other_values, other_outputs, max_bytes,
              limit_s, extra_s, tests_check, loser_ms, clock, times_launching, span_below_ms, times_parts,
              passed_outputs, checks_anew, output, inputs, overwrite, entry)
};

// Enough of an output to tell whether it has changed, and by how much.
struct OutputDigest {
  std::string name;
  std::string hash;
  std::vector<double> sample;  // Of the same elements in every digest of this output.
  bool is_finite = true;       // Otherwise the sample is empty.
  double resolution = 0;       // The relative step between two values of its type; 0 for integers.
  TUNE_FIELDS(name, hash, sample, is_finite, resolution)
};

// What a `compare_values` saw.
struct ValueResponse {
  std::vector<OutputDigest> own;
  std::vector<OutputDigest> other;
  std::optional<std::string> refusal;         // Why the check of the other values refused their outputs.
  std::vector<std::string> unchanged_inputs;  // But for a few integers, which are taken for sizes.
  bool has_integer_inputs = false;            // Likewise; structs count as integers.
  TUNE_FIELDS(own, other, refusal, unchanged_inputs, has_integer_inputs)
};

// The stage that a worker announces in place of "launch" for a request's other values.
inline constexpr std::string_view other_values_stage = "a launch on other input values";

// The limits of a Deadline.
enum class LimitKind : std::uint8_t { stage, launch, request };
std::span<const std::string_view> names_of(LimitKind);

// What a screening took in wall-clock time.
struct ScreeningCosts {
  double preparing_s = 0;
  double checking_s = 0;  // Of all its launches.
  double check_s = 0;     // Of the last call of the plugin's check in that worker.
  double timed_s = 0;     // Of one launch behind the gate, without that check.
  TUNE_FIELDS(preparing_s, checking_s, check_s, timed_s)
};

// Any number of replies with `stage`, `progress` or `earlier_outputs` set come before the one that
// `is_final`.
struct Reply {
  bool is_final = false;
  std::optional<std::string> stage;
  std::optional<Interval> progress;  // Done, total.
  std::map<std::string, std::string>
      earlier_outputs;  // Files that a job means to replace, with their stamps.
  std::optional<std::string> bad_input;
  Hardware hardware;
  std::optional<Ceilings> cpu_ceilings;
  PluginInfo plugin;
  Declaration declaration;
  Trial trial;
  Profile profile;
  std::string draft;
  std::optional<std::string> no_profile;  // Why its kernels are missing.
  std::vector<std::string> notes;
  std::vector<std::string> gate_steps;  // What the plugin has said that it checks.
  std::vector<Answer> answers;
  ValueResponse response;
  std::vector<std::string> check_misses;  // Faults that the check's self-test got past it.
  // Set if values that it had seen before always made it faster: the times at first sight and afterwards.
  std::optional<Interval> first_and_repeat_ms;
  int checked_launches = 0;
  bool on_other_values = false;           // The failure came in a launch on the request's other values.
  double launch_cost_s = 0;               // Of one checked launch, with its check.
  bool broken_check = false;              // The check accepted a corrupted output.
  bool needs_restart = false;             // This process must not run another trial.
  std::optional<LimitKind> passed_limit;  // The one for which the client stopped the worker.
  bool in_first_launch = false;           // It was stopped in a launch before the request's first check.
  std::uint64_t worker_number = 0;        // The runner gives each of its workers another.
  std::uint64_t buffer_elements = 0;      // Of `open` and `verify`: in all of the instance's buffers.
  std::string loaded_code;                // Of an `open`: it changes with any library of the process.
  ScreeningCosts costs;
  std::optional<double> span_ms;       // From the start of the device's first work to the end of its last.
  std::optional<double> launching_ms;  // What the launch clock adds to the span of one kernel.
  std::string device_timer;            // What measured a span.
  std::string disturbance;             // What makes a sample's time worthless.
  std::vector<PassedOutputs> passed_outputs;  // Those that passed in this request.
  std::optional<int> forked_pid;              // Null if this process cannot be forked safely.
  bool used_device = false;                   // Of a reference.
  double reference_s = 0;      // What computing it took, in this run or in the one that cached it.
  BufferCounts buffer_counts;  // Of an `open`: the elements of each buffer.
  // Set if a program was stopped for using a GPU that is not locked: those of its GPUs that NVML has named.
  std::optional<std::vector<std::string>> gpu_sighting;
  std::optional<bool> builds_ahead;  // Set if the plugin has just said whether that is of any use.
  TUNE_FIELDS(is_final, stage, progress, earlier_outputs, bad_input, hardware, cpu_ceilings, plugin,
              declaration, trial, profile, draft, no_profile, notes, gate_steps, answers, response,
              check_misses, first_and_repeat_ms, checked_launches, on_other_values, launch_cost_s,
              broken_check, needs_restart, passed_limit, in_first_launch, worker_number, buffer_elements,
              loaded_code, costs, span_ms, launching_ms, device_timer, disturbance, passed_outputs,
              forked_pid, used_device, reference_s, buffer_counts, gpu_sighting, builds_ahead)
};

// A frame is its payload's length in four bytes, then the payload as CBOR, which unlike JSON text carries
// paths that are not UTF-8.
std::string frame(const Request& request);
std::string frame(const Reply& reply);

// Takes one whole frame off the front of `bytes`; false if there is none yet. Throws InputError on garbage.
bool take_frame(std::string& bytes, Request& request);
bool take_frame(std::string& bytes, Reply& reply);

}  // namespace tune
