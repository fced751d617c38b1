// Runs tasks in a shell of this host, or of another through SSH.
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <list>
#include <set>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/store/run_file.hpp"
#include "tuner/matrix/executor.hpp"

namespace tune {
namespace {

constexpr int whole_host = -1;

// Tasks that run at once would otherwise time each other's CPU work. Empty if there are too few cores.
std::string share_of_cores(std::size_t part, std::size_t parts) {
  cpu_set_t allowed;
  Words cores;
  for (int core = 0; core < CPU_SETSIZE && (core > 0 || sched_getaffinity(0, sizeof allowed, &allowed) == 0);
       ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(std::to_string(core));
  }
  const std::size_t each = cores.size() / parts;
  return join({cores.data() + part * each, cores.data() + (part + 1) * each}, ",");
}

Descriptor create(const std::filesystem::path& path) {
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file) throw InputError("cannot write {}: {}", path.string(), system_error_text());
  return file;
}

class ShellExecutor final : public Executor {
 public:
  ShellExecutor(std::vector<const Task*> tasks, const Workplace& place)
      : waiting_(std::move(tasks)), place_(place) {
    for (const Task* task : waiting_)
      devices_.insert(task->cell->machine->devices.begin(), task->cell->machine->devices.end());
  }

  // A task whose input ends stops its tune and cleans up.
  ~ShellExecutor() override {
    for (Running& one : running_) one.input = {};
    for (Running& one : running_) one.process->wait(2);
  }

  std::vector<Ended> poll() override {
    std::vector<Ended> ended;
    running_.remove_if([&](Running& one) { return collect(one, ended); });
    for (const Task* task : std::exchange(waiting_, {})) {
      try {
        if (overdue(*task)) {
          ended.push_back({task, "", overdue_text(*task->cell->machine)});
        } else if (!start(*task)) {
          waiting_.push_back(task);
        }
      } catch (const InputError& error) {
        ended.push_back({task, "", error.what()});
      }
    }
    return ended;
  }

 private:
  struct Running {
    const Task* task;
    int device;
    std::string unsent;  // Of its script.
    Descriptor input;
    std::unique_ptr<Process> process;
  };

  [[nodiscard]] bool overdue(const Task& task) const { return clock_.seconds() > task.cell->machine->wait_s; }

  [[nodiscard]] std::optional<int> free_device(const MatrixCell& cell) const {
    if (cell.cpu_only || cell.machine->devices.empty())
      return running_.empty() ? std::optional(whole_host) : std::nullopt;
    for (const int device : cell.machine->devices) {
      if (std::ranges::none_of(
              running_, [&](const Running& one) { return one.device == device || one.device == whole_host; }))
        return device;
    }
    return std::nullopt;
  }

  [[nodiscard]] Words shell_on(const Machine& machine, int device) const {
    const std::string variable = "TUNE_DEVICE=" + (device == whole_host ? "" : std::to_string(device));
    if (machine.via == Via::ssh) {
      // The first value of an option stands, so the user's come first. A login shell knows `module`.
      Words words{"ssh"};
      words.insert(words.end(), machine.options.begin(), machine.options.end());
      words.insert(words.end(), {"-T", "-oBatchMode=yes", "-oConnectTimeout=20", "-oServerAliveInterval=30",
                                 "--", machine.host, "env", variable, "bash", "-l", "-s"});
      return words;
    }
    const bool shares = device != whole_host && devices_.size() > 1;
    const std::string cores =
        shares ? share_of_cores(std::distance(devices_.begin(), devices_.find(device)), devices_.size()) : "";
    return cores.empty() ? Words{"env", variable, "bash", "-s"}
                         : Words{"env", variable, "taskset", "-c", cores, "bash", "-s"};
  }

  bool start(const Task& task) {
    const std::optional<int> device = free_device(*task.cell);
    if (!device) return false;
    // In braces, bash reads it to the end before it runs any of it.
    const std::string script = "{\n" + task_script(task, place_.night, true) + "}\n";
    Pipe input;
    fcntl(input.write_end.get(), F_SETFL, O_NONBLOCK);
    const Descriptor out = create(place_.file_of(task, ".out"));
    const Descriptor log = create(place_.file_of(task, ".log"));
    auto process = std::make_unique<Process>(
        shell_on(*task.cell->machine, *device),
        std::map<int, int>{
            {STDIN_FILENO, input.read_end.get()}, {STDOUT_FILENO, out.get()}, {STDERR_FILENO, log.get()}});
    running_.push_back({&task, *device, script, std::move(input.write_end), std::move(process)});
    return true;
  }

  // True if it has ended.
  bool collect(Running& one, std::vector<Ended>& ended) const {
    if (!one.unsent.empty())
      one.unsent.erase(0, static_cast<std::size_t>(std::max<ssize_t>(
                              write(one.input.get(), one.unsent.data(), one.unsent.size()), 0)));
    const Machine& machine = *one.task->cell->machine;
    const std::optional<int> status = one.process->wait(0);
    if (!status && !overdue(*one.task)) return false;
    one.input = {};
    one.process->wait(2);
    const bool unreachable = machine.via == Via::ssh && status == 255 << 8;
    const std::filesystem::path out = place_.file_of(*one.task, ".out");
    ended.push_back({one.task, read_if_there(out),
                     !status       ? overdue_text(machine)
                     : unreachable ? "it is unreachable, or the connection was lost"
                                   : ""});
    unlink(out.c_str());
    return true;
  }

  std::vector<const Task*> waiting_;
  const Workplace& place_;
  std::set<int> devices_;
  std::list<Running> running_;
  Stopwatch clock_;
};

}  // namespace

std::unique_ptr<Executor> make_shell_executor(std::vector<const Task*> tasks, const Workplace& place) {
  return std::make_unique<ShellExecutor>(std::move(tasks), place);
}

}  // namespace tune
