// Answers a client's requests, one at a time. It is the whole worker but for the process and its socket.
#pragma once

#include "base/stopwatch.hpp"
#include "harness/worker/abi/library.hpp"
#include "harness/worker/gate/trial_runner.hpp"

namespace tune {

class Service {
 public:
  using Send = std::function<void(const Reply&)>;
  using LoadPlugin = std::function<tune_plugin(const std::string& path)>;

  // `reference_file` is the problem's memory file. `send` passes on the replies that come before an answer.
  // What a plugin allocates by itself is metered only in a program that links the files in hooks/.
  Service(int reference_file, Send send, LoadPlugin load = load_plugin)
      : reference_file_(reference_file), send_(std::move(send)), load_plugin_(std::move(load)) {}
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  ~Service();

  Reply answer(const Request& request);

 private:
  void dispatch(const Request& request, Reply& reply);
  void note_files_read_by(const std::function<void()>& work);
  void load(const std::string& path);
  PluginInfo describe();
  std::string draft(const Request& request);
  void preload(const ProblemSpec& problem);
  void open(const ProblemSpec& problem, const Instance& instance);
  void close_other_transients();
  void run_default(std::int32_t variant);
  void compute_reference(Reply& reply);
  void build(const Configuration& config, Trial& trial);
  void run_job(const Request& request, Trial& total);
  void announce(const char* stage);

  int reference_file_;
  Send send_;
  LoadPlugin load_plugin_;
  std::unique_ptr<Host> host_;
  std::unique_ptr<TrialRunner> runner_;
  // What the plugin has read so far. Null once a reference may depend on more than those files.
  std::optional<read_files::Stamps> read_files_{std::in_place};
  bool has_run_default_ = false;
  std::string announced_;
  Stopwatch since_announced_;
};

}  // namespace tune
