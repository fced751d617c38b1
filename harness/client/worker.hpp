// The client's end of one worker process: sends requests, enforces deadlines, explains deaths.
#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <stdexcept>

#include "base/process.hpp"
#include "base/stopwatch.hpp"
#include "harness/protocol/messages.hpp"

namespace tune {

struct Deadline {
  static constexpr double never = std::numeric_limits<double>::infinity();

  struct Limit {
    double seconds = never;
    std::string reason;
  };
  Limit stage;         // For each preparation, launch and check.
  Limit launch;        // For each launch.
  Limit other_launch;  // For each launch on a request's other values.
  Limit request;
  std::optional<Limit> first_launch;  // In place of `launch`, until the request's first check.
};

// The limit that --timeout sets.
Deadline::Limit timeout_limit(double timeout_s);

// Hears what goes on while a worker is busy. All are optional.
struct WorkerEvents {
  std::function<void()> waiting;  // About ten times a second.
  std::function<void(std::string_view)> printed;
  std::function<void(double done, double total)> progress;
};

// A program was stopped for using a GPU that its run has not locked.
struct GpuSighted : std::runtime_error {
  explicit GpuSighted(std::vector<std::string> named)
      : std::runtime_error("the program uses a GPU that is not locked"), uuids(std::move(named)) {}

  std::vector<std::string> uuids;  // Empty if it is not known which.
};

class Worker {
 public:
  // `reference` is the problem's memory file.
  Worker(const Descriptor& reference, WorkerEvents events,
         const std::vector<std::string>& command = command_for({}));
  // Takes charge of a child that already serves on `channel`.
  Worker(pid_t child, Descriptor channel);

  // What starts a worker for the problem.
  static std::vector<std::string> command_for(const ProblemSpec& problem);
  // A copy of `original`, with all that it has opened. Null if that would not be safe, or fails.
  static std::unique_ptr<Worker> fork(Worker& original, const Descriptor& reference, WorkerEvents events);

  // A death or a missed deadline comes back as a reply that needs a restart, whose trial says what happened.
  // Opening, the reference and attaching have a HangWatch as well. Throws InputError for the plugin's bad
  // input, GpuSighted and Interrupted.
  Reply call(const Request& request, const Deadline& deadline = {});
  // For requests outside any trial, where every failure is an InputError.
  Reply require(const Request& request, const Deadline& deadline = {});

  [[nodiscard]] bool is_running() { return !process_->wait(0); }
  // Asks the worker to end, and returns its exit status; null if it had to be killed.
  std::optional<int> quit(double seconds);
  // The files that its job meant to replace, with the stamps that they had.
  [[nodiscard]] const std::map<std::string, std::string>& earlier_outputs() const { return earlier_outputs_; }

 private:
  // The worker's ends of its socket and of its output.
  struct FarEnds {
    Descriptor channel;
    Descriptor output;
  };

  explicit Worker(WorkerEvents events) : events_(std::move(events)) {}
  FarEnds connect();
  Reply exchange(const Request& request, const Deadline& deadline, std::span<const int> descriptors);
  bool read_channel();
  void read_output();
  Reply lost(Status status, const std::string& reason);
  Reply died();
  Reply stopped(const std::string& reason, LimitKind kind);
  std::optional<Reply> stop_if_late(const Deadline& deadline, Stopwatch& in_stage, double request_s);
  bool is_compiling();
  std::optional<Reply> take_replies(Stopwatch& in_stage);

  WorkerEvents events_;
  Descriptor channel_;
  Descriptor output_;
  std::unique_ptr<Process> process_;
  std::string received_;
  std::string stage_;
  std::optional<std::uint64_t> peak_bytes_;  // As of that stage.
  std::map<std::string, std::string> earlier_outputs_;
  double timeout_s_ = ProblemSpec().timeout_s;  // Of the problem that it has opened.
  bool has_checked_ = false;                    // In this request.
  bool may_compile_ = false;                    // Its code is compiled as it is needed, by other processes.
  double compilers_cpu_s_ = 0;                  // At the last look.
  int extensions_ = 0;                          // Of this request's deadlines.
  std::string tail_;
  std::uint64_t printed_bytes_ = 0;
};

struct OpenedWorker {
  std::unique_ptr<Worker> worker;
  Reply reply;
};

// Starts a worker and sends it `open`. If that instance `has_opened` before, a failure is taken for a passing
// event, and another worker tries. Throws InputError.
OpenedWorker start_worker(const Descriptor& reference, const WorkerEvents& events, const Request& open,
                          bool has_opened);

// An empty memory file, for a problem's references.
Descriptor make_reference_file();

}  // namespace tune
