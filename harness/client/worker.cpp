// The client's end of one worker process.
#include "harness/client/worker.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <mutex>
#include <thread>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "harness/client/hang_watch.hpp"
#include "harness/client/interrupt.hpp"
#include "harness/client/worker_server.hpp"
#include "harness/protocol/channel.hpp"

namespace tune {
namespace {

constexpr std::uint64_t max_printed_bytes = 16 << 20;  // In one request.
constexpr std::size_t kept_output_bytes = 4096;
constexpr int poll_ms = 50;
constexpr double fork_limit_s = 30;
constexpr int most_extensions = 20;
constexpr int attempts_to_reopen = 4;
constexpr auto pause_before_reopening = std::chrono::milliseconds(100);

// While one lives, this process adopts the orphans among its descendants, and so can learn how they end.
class Subreaper {
 public:
  Subreaper() = default;
  Subreaper(const Subreaper&) = delete;
  Subreaper& operator=(const Subreaper&) = delete;
  ~Subreaper() { prctl(PR_SET_CHILD_SUBREAPER, 0); }

  [[nodiscard]] bool adopts() const { return adopts_; }

 private:
  static inline std::mutex mutex;  // The setting is the whole process's.
  std::scoped_lock<std::mutex> lock_{mutex};
  bool adopts_ = prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
};

std::string last_line(std::string_view text) {
  text = trim(text);
  return shorten(trim(text.substr(text.rfind('\n') + 1)), 200);
}

// No --timeout bounds these, since a large problem may well take longer to load or to solve plainly.
bool is_set_up(Action action) {
  return action == Action::open || action == Action::reference || action == Action::attach ||
         action == Action::ceilings || action == Action::preload;
}

bool is_trial(Action action) {
  return action >= Action::screen && action <= Action::energy;
}

}  // namespace

Deadline::Limit timeout_limit(double timeout_s) {
  return {.seconds = timeout_s,
          .reason = fmt::format("it took longer than the --timeout of {} s", timeout_s)};
}

Descriptor make_reference_file() {
  Descriptor file(memfd_create("truetune-reference", MFD_CLOEXEC));
  if (!file) throw InputError("cannot create a memory file: {}", system_error_text());
  return file;
}

Worker::FarEnds Worker::connect() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw InputError("cannot open a socket to a worker: {}", system_error_text());
  }
  channel_ = Descriptor(ends[0]);
  FarEnds far{.channel = Descriptor(ends[1])};
  Pipe output;
  output_ = std::move(output.read_end);
  fcntl(output_.get(), F_SETFL, O_NONBLOCK);
  far.output = std::move(output.write_end);
  return far;
}

std::vector<std::string> Worker::command_for(const ProblemSpec& problem) {
  if (problem.worker_program.empty()) return {program_folder() / "tune-worker", "--serve"};
  return {std::filesystem::path(problem.plugin_path).parent_path() / problem.worker_program, "--serve"};
}

Worker::Worker(pid_t child, Descriptor channel)
    : channel_(std::move(channel)), process_(std::make_unique<Process>(child)) {}

Worker::Worker(const Descriptor& reference, WorkerEvents events, const std::vector<std::string>& command)
    : events_(std::move(events)) {
  const FarEnds far = connect();
  process_ = std::make_unique<Process>(command, std::map<int, int>{{STDOUT_FILENO, far.output.get()},
                                                                   {STDERR_FILENO, far.output.get()},
                                                                   {channel_descriptor, far.channel.get()},
                                                                   {reference_descriptor, reference.get()}});
}

std::unique_ptr<Worker> Worker::fork(Worker& original, const Descriptor& reference, WorkerEvents events) {
  std::unique_ptr<Worker> copy(new Worker(std::move(events)));
  copy->timeout_s_ = original.timeout_s_;
  const FarEnds far = copy->connect();
  const Subreaper subreaper;
  if (!subreaper.adopts()) return nullptr;
  const Reply reply = original.exchange({.action = Action::fork}, {.request = timeout_limit(fork_limit_s)},
                                        std::array{far.channel.get(), far.output.get(), reference.get()});
  if (reply.forked_pid <= 0) return nullptr;
  copy->process_ = std::make_unique<Process>(*reply.forked_pid);
  return copy;
}

// False once the worker has closed its end.
bool Worker::read_channel() {
  std::array<char, 16384> chunk;  // NOLINT(*-member-init): filled by recv.
  const ssize_t count = recv(channel_.get(), chunk.data(), chunk.size(), MSG_DONTWAIT);
  if (count > 0) received_.append(chunk.data(), static_cast<std::size_t>(count));
  return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

void Worker::read_output() {
  std::array<char, 65536> chunk;  // NOLINT(*-member-init): filled by read.
  const ssize_t count = output_ ? read(output_.get(), chunk.data(), chunk.size()) : -1;
  if (count == 0) output_ = {};
  if (count <= 0) return;
  const std::string_view text(chunk.data(), static_cast<std::size_t>(count));
  if (events_.printed) events_.printed(text);
  printed_bytes_ += text.size();
  tail_ += text;
  tail_.erase(0, tail_.size() - std::min(tail_.size(), kept_output_bytes));
}

Reply Worker::lost(Status status, const std::string& reason) {
  process_->kill();
  read_output();
  Reply reply;
  reply.needs_restart = true;
  reply.trial.status = status;
  reply.trial.reason = reason;
  reply.trial.peak_bytes = peak_bytes_;
  reply.on_other_values = stage_ == other_values_stage;
  if (const std::string line = last_line(tail_); !line.empty()) {
    reply.trial.reason += fmt::format("; it last printed \"{}\"", line);
  }
  return reply;
}

Reply Worker::died() {
  const auto status = process_->wait(1);
  const std::string ending = status ? describe_exit(*status) : "closed its channel";
  return lost(Status::crashed, fmt::format("the worker {} in {}", ending, stage_));
}

Reply Worker::stopped(const std::string& reason, LimitKind kind) {
  Reply reply = lost(Status::timeout, fmt::format("stopped in {}: {}", stage_, reason));
  reply.passed_limit = kind;
  reply.in_first_launch = stage_ == "launch" && !has_checked_;
  return reply;
}

// Whether programs that it has started, before its first check, have worked since the last look.
bool Worker::is_compiling() {
  if (!may_compile_ || has_checked_ || extensions_ == most_extensions) return false;
  const double before_s = std::exchange(compilers_cpu_s_, cpu_s_of_descendants(process_->id()));
  if (compilers_cpu_s_ == before_s) return false;
  ++extensions_;
  return true;
}

std::optional<Reply> Worker::stop_if_late(const Deadline& deadline, Stopwatch& in_stage, double request_s) {
  const Deadline::Limit& launch =
      deadline.first_launch && !has_checked_ ? *deadline.first_launch : deadline.launch;
  const double limit_s =
      stage_ == "launch" ? std::min(launch.seconds, deadline.stage.seconds) : deadline.stage.seconds;
  if (in_stage.seconds() > limit_s && is_compiling()) in_stage = {};
  const double stage_s = in_stage.seconds();
  if (stage_ == "launch" && stage_s > launch.seconds) return stopped(launch.reason, LimitKind::launch);
  if (stage_ == other_values_stage && stage_s > deadline.other_launch.seconds)
    return stopped(deadline.other_launch.reason, LimitKind::launch);
  if (stage_s > deadline.stage.seconds) return stopped(deadline.stage.reason, LimitKind::stage);
  if (request_s > deadline.request.seconds) return stopped(deadline.request.reason, LimitKind::request);
  return std::nullopt;
}

// Follows the replies that have arrived, and returns the final one if it is among them.
std::optional<Reply> Worker::take_replies(Stopwatch& in_stage) {
  try {
    Reply reply;
    while (take_frame(received_, reply)) {
      if (reply.is_final) return reply;
      if (reply.progress && events_.progress) {
        const auto [done, total] = *reply.progress;
        events_.progress(done, total);
      }
      earlier_outputs_.merge(reply.earlier_outputs);
      stage_ = reply.stage.value_or(stage_);
      has_checked_ = has_checked_ || stage_ == "check";
      peak_bytes_ = std::max(peak_bytes_, reply.trial.peak_bytes);
      in_stage = {};
    }
    return std::nullopt;
  } catch (const InputError& error) {
    return lost(Status::crashed, fmt::format("the worker sent {} in {}", error.what(), stage_));
  }
}

Reply Worker::call(const Request& request, const Deadline& deadline) {
  return exchange(request, deadline, {});
}

Reply Worker::exchange(const Request& request, const Deadline& deadline, std::span<const int> descriptors) {
  throw_if_interrupted();
  stage_ = name_of(request.action);
  peak_bytes_.reset();
  has_checked_ = false;
  extensions_ = 0;
  if (request.action == Action::open) {
    timeout_s_ = request.problem.timeout_s;
    may_compile_ = !request.problem.worker_program.empty();
  }
  tail_.clear();
  printed_bytes_ = 0;
  if (!send_bytes(channel_.get(), frame(request), descriptors)) return died();

  const Stopwatch in_request;
  Stopwatch in_stage;
  HangWatch hang_watch(timeout_s_);
  while (true) {
    std::array<pollfd, 2> watched{{{channel_.get(), POLLIN, 0}, {output_.get(), POLLIN, 0}}};
    const bool idle = poll(watched.data(), watched.size(), poll_ms) == 0;
    throw_if_interrupted();
    if (watched[1].revents != 0) read_output();
    const bool open = read_channel();
    if (const std::optional<Reply> answer = take_replies(in_stage)) {
      if (answer->gpu_sighting) throw GpuSighted(*answer->gpu_sighting);
      if (answer->bad_input) throw InputError("{}", *answer->bad_input);
      return *answer;
    }
    // A child of the plugin can hold the channel open after the worker has died.
    if (!open || (idle && process_->wait(0))) return died();
    if (is_trial(request.action) && printed_bytes_ > max_printed_bytes) {
      return lost(Status::crashed, fmt::format("stopped in {} for flooding its output with more than {}",
                                               stage_, format_bytes(max_printed_bytes)));
    }
    if (const auto late = stop_if_late(deadline, in_stage, in_request.seconds())) return *late;
    if (is_set_up(request.action)) {
      if (const auto hang = hang_watch.look(in_request.seconds())) return stopped(*hang, LimitKind::stage);
    }
    if (idle && events_.waiting) events_.waiting();
  }
}

Reply Worker::require(const Request& request, const Deadline& deadline) {
  Reply reply = call(request, deadline);
  if (reply.trial.status == Status::ok) return reply;
  throw InputError("{}: {} failed: {}", request.problem.plugin_path, name_of(request.action),
                   reply.trial.reason);
}

OpenedWorker start_worker(const Descriptor& reference, const WorkerEvents& events, const Request& open,
                          bool has_opened) {
  for (int attempt = 1;; ++attempt) {
    try {
      std::unique_ptr<Worker> worker = new_worker(open.problem, reference, events);
      Reply reply = worker->require(open);
      return {.worker = std::move(worker), .reply = std::move(reply)};
    } catch (const InputError&) {
      if (!has_opened || attempt == attempts_to_reopen) throw;
    }
    std::this_thread::sleep_for(attempt * attempt * pause_before_reopening);
  }
}

std::optional<int> Worker::quit(double seconds) {
  send_bytes(channel_.get(), frame(Request{.action = Action::quit}));
  std::optional<int> status;
  const Stopwatch watch;
  while (!status && watch.seconds() < seconds) {
    throw_if_interrupted();
    status = process_->wait(0.01);
    read_output();
  }
  process_->kill();
  return status;
}

}  // namespace tune
