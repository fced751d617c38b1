// Chooses the size, starts the tools, and keeps their verdict for later runs.
#include "harness/client/sanitizer.hpp"

#include <algorithm>

#include "base/cuda_toolkit.hpp"
#include "base/private_files.hpp"
#include "base/scratch_folder.hpp"
#include "harness/client/sanitizer_log.hpp"
#include "results/records/json_codec.hpp"

namespace tune {
namespace {

// For one tool. A launch under racecheck can take a hundred times as long as without.
constexpr double small_size_limit_s = 15;
constexpr double full_size_timeouts = 20;
// The gate's own kernels count. They are not filtered out, since initcheck must see what they write.
constexpr int small_size_launches = 500;
constexpr std::uint64_t small_elements = 1 << 20;
constexpr int printed_findings = 1000;
constexpr double quitting_s = 30;
constexpr std::size_t max_log_bytes = 64 << 20;
constexpr std::uint64_t max_verdict_bytes = 1 << 20;

struct SanitizerProgram {
  std::string path;
  std::string version;
};

std::optional<SanitizerProgram> find_sanitizer() {
  constexpr double answer_s = 20;
  const auto program = find_toolkit_program("compute-sanitizer");
  if (!program) return std::nullopt;
  const Captured version = capture({program->string(), "--version"}, answer_s);
  if (!version.succeeded) return std::nullopt;
  return SanitizerProgram{.path = *program, .version = version.out};
}

class SanitizerRun {
 public:
  SanitizerRun(const SanitizerJob& job, ProblemSpec problem, SanitizerProgram program,
               const Descriptor& references, const WorkerEvents& events)
      : job_(job),
        problem_(std::move(problem)),
        program_(std::move(program)),
        references_(references),
        events_(events) {
    problem_.guards = false;
    problem_.method = {.warm_cache = true, .with_transfers = false, .max_memory_bytes = std::nullopt};
  }

  SanitizerVerdict judge(const std::set<Instance>& instances) {
    const Stopwatch watch;
    const Reply opened = open_plainly({});
    limit_s_ = job_.at_full_size ? full_size_timeouts * problem_.timeout_s : small_size_limit_s;
    open_s_ = watch.seconds();
    if (!job_.at_full_size) instance_ = small_instance(instances, opened.buffer_elements);
    const std::filesystem::path cache = cache_file(opened.loaded_code);
    if (const std::optional<SanitizerVerdict> cached = read_verdict(cache)) return *cached;

    verdict_.scope = instance_.is_default() ? "at the full size" : "at an awkward size";
    if (!job_.at_full_size)
      verdict_.scope += fmt::format(", in up to {} kernel launches", small_size_launches);
    std::vector<std::string> tools{"memcheck", "racecheck", "synccheck", "initcheck"};
    std::ranges::stable_partition(tools, [&](const std::string& tool) { return tool == job_.first_tool; });
    for (const std::string& tool : tools) {
      if (verdict_.finding.empty()) run_tool(tool);
    }
    if (is_repeatable_ && !cache.empty()) write_verdict(cache);
    return verdict_;
  }

 private:
  [[nodiscard]] Request opening(const Instance& instance) const {
    return {.action = Action::open, .problem = problem_, .instance = instance};
  }

  [[nodiscard]] Reply open_plainly(const Instance& instance) const {
    return start_worker(references_, events_, opening(instance), true).reply;
  }

  // The largest that is small reaches the most code. If none is small, the smallest is taken.
  [[nodiscard]] Instance small_instance(const std::set<Instance>& instances,
                                        std::uint64_t full_elements) const {
    std::map<std::uint64_t, Instance> by_elements{{full_elements, Instance{}}};
    for (const Instance& instance : instances) {
      if (instance.awkward == 0 || instance.family != 0 || instance.change != ValueChange::none) continue;
      const std::uint64_t elements = open_plainly(instance).buffer_elements;
      if (elements < full_elements) by_elements.emplace(elements, instance);
    }
    if (by_elements.size() > 1) by_elements.erase(full_elements);
    auto chosen = by_elements.upper_bound(small_elements);
    if (chosen != by_elements.begin()) --chosen;
    return chosen->second;
  }

  // Empty if there is none.
  [[nodiscard]] std::filesystem::path cache_file(const std::string& loaded_code) const {
    if (job_.fingerprint.empty()) return {};
    Json key =
        Json::array({job_.fingerprint, loaded_code, file_stamp("/proc/self/exe"), program_.version,
                     to_string(job_.config), encode(instance_), problem_.seed, job_.at_full_size, limit_s_});
    // These choose the libraries that are loaded later, such as NVRTC and cuBLAS.
    for (const char* name : {"LD_LIBRARY_PATH", "CUDA_HOME", "CUDA_PATH"}) {
      const char* value = std::getenv(name);
      key.push_back(value != nullptr ? value : "");
    }
    try {
      return private_folder("sanitizer") / hash_bytes(dump_line(key));
    } catch (const InputError&) {
      return {};
    }
  }

  static std::optional<SanitizerVerdict> read_verdict(const std::filesystem::path& cache) {
    try {
      SanitizerVerdict verdict{.is_cached = true};
      decode(parse_json(read_file(cache, max_verdict_bytes)), verdict);
      if (!verdict.scope.empty()) return verdict;
    } catch (const InputError&) {
      return std::nullopt;
    }
    return std::nullopt;
  }

  void write_verdict(const std::filesystem::path& cache) const {
    try {
      write_file_atomically(cache, dump_line(encode(verdict_)), {.is_private = true});
    } catch (const InputError&) {
      return;  // The next run only takes longer.
    }
  }

  [[nodiscard]] std::vector<std::string> command_for(const std::string& tool,
                                                     const std::filesystem::path& log) const {
    std::vector<std::string> words{program_.path,
                                   "--tool",
                                   tool,
                                   "--log-file",
                                   replace_all(log, "%", "%%"),
                                   "--print-limit",
                                   std::to_string(printed_findings)};
    // Without padding, what lies just past one buffer is the next one. The gate reads the errors of API
    // calls.
    if (tool == "memcheck") words.insert(words.end(), {"--padding", "4096", "--report-api-errors", "no"});
    // Unlike the default analysis, a hazard comes with the host's stack, which shows whose kernel it is.
    if (tool == "racecheck") words.insert(words.end(), {"--racecheck-report", "hazard"});
    if (!job_.at_full_size)
      words.insert(words.end(), {"--launch-count", std::to_string(small_size_launches)});
    return words;
  }

  [[nodiscard]] Trial launch_under(const std::vector<std::string>& command) const {
    const auto limit = [](double seconds) {
      return Deadline{
          .request = {.seconds = seconds, .reason = fmt::format("it did not end in {:.0f} s", seconds)}};
    };
    try {
      Worker worker(references_, events_, command);
      worker.require(opening(instance_), limit(limit_s_ + 2 * open_s_));
      const Request verify{
          .action = Action::verify, .instance = instance_, .config = job_.config, .launches = 1};
      Trial trial = worker.call(verify, limit(limit_s_)).trial;
      worker.quit(quitting_s);
      return trial;
    } catch (const InputError& error) {
      return {.status = Status::invalid, .reason = error.what()};
    }
  }

  void run_tool(const std::string& tool) {
    if (job_.on_tool) job_.on_tool(tool);
    const ScratchFolder folder;
    const std::filesystem::path log_file = folder.path() / "log";
    write_file_atomically(log_file, "", {.is_private = true});
    const Trial trial = launch_under(command_for(tool, log_file));
    const SanitizerLog log = parse_sanitizer_log(
        read_file_part(log_file, 0, std::min<std::size_t>(file_size(log_file), max_log_bytes)));

    // The tool changes the order of threads, so a wrong output under it shows a race.
    const bool has_wrong_output =
        trial.status == Status::wrong && log.tool_error.empty() && log.foreign_findings == 0;
    if (!log.finding.empty() || has_wrong_output) {
      verdict_.finding_tool = tool;
      verdict_.finding = log.finding.empty() ? trial.reason : log.finding;
    } else if (const std::string gap = gap_in(log, trial); !gap.empty()) {
      verdict_.gaps.push_back(tool + " gave no verdict: " + gap);
      // Any other cause may be gone in the next run, and costs little to meet again.
      if (trial.status != Status::timeout && !log.is_cut_short) is_repeatable_ = false;
    } else {
      verdict_.clean_tools.push_back(tool);
    }
  }

  // Empty if the tool has watched the whole launch.
  static std::string gap_in(const SanitizerLog& log, const Trial& trial) {
    if (trial.status == Status::timeout) return trial.reason;
    if (!log.tool_error.empty()) return log.tool_error;
    if (trial.status != Status::ok) return trial.reason;
    if (log.is_cut_short || log.foreign_findings >= printed_findings)
      return "its report is filled with findings in code that is not the configuration's";
    return log.has_summary ? "" : "it ended without a summary";
  }

  const SanitizerJob& job_;
  ProblemSpec problem_;
  SanitizerProgram program_;
  const Descriptor& references_;
  const WorkerEvents& events_;
  Instance instance_;
  double limit_s_ = 0;
  double open_s_ = 0;
  SanitizerVerdict verdict_;
  bool is_repeatable_ = true;
};

}  // namespace

void require_compute_sanitizer() {
  if (!find_sanitizer())
    throw InputError("--sanitize needs the CUDA Toolkit's compute-sanitizer, on PATH or under CUDA_HOME");
}

SanitizerVerdict run_sanitizer(const SanitizerJob& job, const ProblemSpec& problem,
                               const std::set<Instance>& instances, const Descriptor& references,
                               const WorkerEvents& events) {
  const std::optional<SanitizerProgram> program = find_sanitizer();
  if (!program) return {.gaps = {"compute-sanitizer is neither on PATH nor under CUDA_HOME"}};
  try {
    return SanitizerRun(job, problem, *program, references, events).judge(instances);
  } catch (const InputError& error) {
    return {.gaps = {fmt::format("compute-sanitizer could not be run: {}", error.what())}};
  }
}

}  // namespace tune
