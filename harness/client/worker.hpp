// The client's end of one worker process: sends requests, enforces deadlines, explains deaths.
#pragma once

#include <functional>
#include <limits>
#include <memory>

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
  Limit stage;   // For each preparation, launch and check.
  Limit launch;  // For each launch.
  Limit request;

  [[nodiscard]] const Limit& limit(LimitKind kind) const;
};

// The limit that --timeout sets.
Deadline::Limit timeout_limit(double timeout_s);

// Hears what goes on while a worker is busy. All are optional.
struct WorkerEvents {
  std::function<void()> waiting;  // About ten times a second.
  std::function<void(std::string_view)> printed;
  std::function<void(double done, double total)> progress;
};

class Worker {
 public:
  // `reference` is the problem's memory file. `wrapper` is a command to run the worker under.
  Worker(const Descriptor& reference, WorkerEvents events, std::vector<std::string> wrapper = {});

  // A death or a missed deadline comes back as a reply that needs a restart, whose trial says what happened.
  // Throws InputError for the plugin's bad input, and Interrupted.
  Reply call(const Request& request, const Deadline& deadline = {});
  // For requests outside any trial, where every failure is an InputError.
  Reply require(const Request& request, const Deadline& deadline = {});

  // Asks the worker to end, and returns its exit status; null if it had to be killed.
  std::optional<int> quit(double seconds);
  // The start of what it printed during the last request and since.
  [[nodiscard]] const std::string& printed_head() const { return head_; }
  // The files that its job meant to replace, with the stamps that they had.
  [[nodiscard]] const std::map<std::string, std::string>& earlier_outputs() const { return earlier_outputs_; }

 private:
  bool read_channel();
  void read_output();
  Reply lost(Status status, const std::string& reason);
  Reply died();
  std::optional<Reply> take_replies(Stopwatch& in_stage);

  WorkerEvents events_;
  Descriptor channel_;
  Descriptor output_;
  std::unique_ptr<Process> process_;
  std::string received_;
  std::string stage_;
  std::optional<std::uint64_t> peak_bytes_;  // As of that stage.
  std::map<std::string, std::string> earlier_outputs_;
  std::string head_;
  std::string tail_;
  std::uint64_t printed_bytes_ = 0;
};

// An empty memory file, for a problem's references.
Descriptor make_reference_file();

}  // namespace tune
