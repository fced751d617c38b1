// Runs tasks as a Slurm job array. It follows them by their files and by squeue, and needs no accounting.
#include <unistd.h>

#include <algorithm>
#include <list>
#include <set>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "tuner/matrix/executor.hpp"

namespace tune {
namespace {

constexpr double answer_s = 120;
// Slurm's default limits on an array and on a script.
constexpr std::size_t max_array = 1000;
constexpr std::size_t max_script_bytes = 3 << 20;
// A file that a node wrote may take this long to show on a network disk.
constexpr double disk_delay_s = 60;

bool is_over(const std::string& state) {
  static const std::set<std::string> states{"",          "BOOT_FAIL", "CANCELLED", "COMPLETED",
                                            "DEADLINE",  "FAILED",    "NODE_FAIL", "OUT_OF_MEMORY",
                                            "PREEMPTED", "REVOKED",   "TIMEOUT"};
  return states.contains(state);
}

class SlurmExecutor final : public Executor {
 public:
  // A ticket names a task's job, so that a second call takes over what a killed one left in the queue.
  SlurmExecutor(const std::vector<const Task*>& tasks, const Workplace& place)
      : machine_(*tasks.front()->cell->machine),
        place_(place),
        spool_(machine_.spool.empty() ? place.logs : machine_.spool) {
    for (const Task* task : tasks) {
      const Words ticket = split(read_if_there(place.file_of(*task, ".job")), ';');
      if (ticket.front().empty()) {
        waiting_.push_back(task);
      } else {
        queued_.push_back({task, ticket.front(), ticket.size() > 1 ? ticket[1] : "", true, {}});
      }
    }
  }

  ~SlurmExecutor() override { cancel(); }

  std::vector<Ended> poll() override {
    std::vector<Ended> ended;
    while (!waiting_.empty()) submit(ended);
    // Often at first, for short jobs, and then at a rate that a busy controller can bear.
    if (queued_.empty() || since_asked_.seconds() < std::clamp(clock_.seconds() / 20, 0.5, 30.0))
      return ended;
    const auto states = ask_states();
    since_asked_ = {};
    if (states)
      queued_.remove_if([&](Queued& job) {
        return collect(job, states->contains(job.id) ? states->at(job.id) : "", ended);
      });
    if (clock_.seconds() > machine_.wait_s) {
      for (const Queued& job : queued_) ended.push_back({job.task, "", overdue_text(machine_)});
      cancel();
    }
    return ended;
  }

 private:
  struct Queued {
    const Task* task;
    std::string id;  // "<array>_<index>"
    std::string cluster;
    bool inherited;
    std::optional<Stopwatch> since_over;
  };

  [[nodiscard]] Words addressed(Words command) const {
    if (!queued_.front().cluster.empty()) command.push_back("--clusters=" + queued_.front().cluster);
    return command;
  }

  void cancel() {
    if (queued_.empty()) return;
    Words command = addressed({"scancel"});
    for (const Queued& job : queued_) command.push_back(job.id);
    if (capture(command, answer_s).succeeded) {
      for (const Queued& job : queued_) unlink(place_.file_of(*job.task, ".job").c_str());
    }
    queued_.clear();
  }

  void submit(std::vector<Ended>& ended) {
    std::vector<const Task*> batch;
    std::string script = "#!/bin/bash -l\nunset TUNE_DEVICE\ncase $SLURM_ARRAY_TASK_ID in\n";
    while (!waiting_.empty() && batch.size() < max_array && script.size() < max_script_bytes) {
      script += fmt::format("{})\n{};;\n", batch.size(), task_script(*waiting_.front(), place_.night, false));
      batch.push_back(waiting_.front());
      waiting_.pop_front();
    }
    const std::filesystem::path file = place_.file_of(*batch.front(), ".sbatch");
    write_file_atomically(file, script + "esac\n", {.is_private = true});
    create_parent_folders(spool_ / "output");
    Words command{"sbatch", "--job-name=truetune"};
    command.insert(command.end(), machine_.options.begin(), machine_.options.end());
    command.insert(
        command.end(),
        {"--parsable", "--chdir=" + machine_.mapped(spool_), "--output=%A_%a.out", "--error=%A_%a.log",
         fmt::format("--array=0-{}{}", batch.size() - 1,
                     machine_.parallel ? fmt::format("%{}", *machine_.parallel) : ""),
         absolute(file)});
    const Captured answer = capture(command, answer_s);
    unlink(file.c_str());  // Slurm has its own copy, and the commands in it may hold secrets.
    // "<job>" or "<job>;<cluster>", after whatever a site's wrapper prints.
    const Words id = split(split(trim(answer.out), '\n').back(), ';');
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (!answer.succeeded || !parse_like(std::int64_t{}, id.front())) {
        ended.push_back(
            {batch[i], "",
             "sbatch refused it: " + shorten(join(split(trim(answer.err + answer.out), '\n'), " "), 400)});
        continue;
      }
      const Queued& job = queued_.emplace_back(
          Queued{batch[i], fmt::format("{}_{}", id.front(), i), id.size() > 1 ? id[1] : "", false, {}});
      write_file_atomically(place_.file_of(*job.task, ".job"), job.id + ";" + job.cluster);
    }
  }

  // Null while the controller does not answer. A job that it has forgotten is not listed.
  [[nodiscard]] std::optional<std::map<std::string, std::string>> ask_states() const {
    std::set<std::string> arrays;
    for (const Queued& job : queued_) arrays.insert(job.id.substr(0, job.id.find('_')));
    const Captured answer =
        capture(addressed({"squeue", "--noheader", "--array", "--states=all", "--format=%i %T",
                           "--jobs=" + join({arrays.begin(), arrays.end()}, ",")}),
                answer_s);
    if (!answer.succeeded && answer.err.find("Invalid job id") == std::string::npos) return std::nullopt;
    std::map<std::string, std::string> states;
    for (const std::string& line : split(answer.out, '\n'))
      states[split(line, ' ').front()] = split(line, ' ').back();
    return states;
  }

  // True if it has ended. A preempted job that Slurm requeues has not.
  bool collect(Queued& job, const std::string& state, std::vector<Ended>& ended) {
    if (!is_over(state)) return false;
    const std::filesystem::path out = spool_ / (job.id + ".out");
    const std::filesystem::path log = spool_ / (job.id + ".log");
    const std::string printed = read_if_there(out);
    const std::optional<TaskOutput> output = parse_task_output(printed);
    if (!job.since_over) job.since_over.emplace();
    const bool may_yet_show = state == "COMPLETED" || ((state == "FAILED" || state.empty()) &&
                                                       !job.inherited && read_if_there(log).empty());
    if (!output && may_yet_show && job.since_over->seconds() < disk_delay_s) return false;
    write_file_atomically(place_.file_of(*job.task, ".log"), read_if_there(log), {.is_private = true});
    for (const auto& file : {out, log, place_.file_of(*job.task, ".job")}) unlink(file.c_str());
    if (job.inherited && (!output || output->status > 1)) {
      waiting_.push_back(job.task);
    } else if (state == "COMPLETED" || state == "FAILED") {
      ended.push_back({job.task, printed,
                       output || !may_yet_show
                           ? ""
                           : fmt::format("Slurm job {} left no output in {}, which its node must share",
                                         job.id, spool_.string())});
    } else {
      ended.push_back({job.task, printed,
                       fmt::format("Slurm job {} {}", job.id,
                                   state.empty() ? "left the queue without a result" : "ended as " + state)});
    }
    return true;
  }

  const Machine& machine_;
  const Workplace& place_;
  std::filesystem::path spool_;
  std::list<const Task*> waiting_;
  std::list<Queued> queued_;
  Stopwatch clock_;
  Stopwatch since_asked_;
};

}  // namespace

std::unique_ptr<Executor> make_slurm_executor(const std::vector<const Task*>& tasks, const Workplace& place) {
  return std::make_unique<SlurmExecutor>(tasks, place);
}

}  // namespace tune
