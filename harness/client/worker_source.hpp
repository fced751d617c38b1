// Supplies workers that have opened the problem. Where opening is slow it is done once, and workers are
// forked.
#pragma once

#include <set>

#include "harness/client/ledger.hpp"
#include "harness/client/worker.hpp"

namespace tune {

struct ReadyWorker {
  std::unique_ptr<Worker> worker;
  std::set<Instance> instances;  // Those that it has opened.
};

class WorkerSource {
 public:
  // Opens the problem, and throws InputError if it is bad. The arguments must outlive it.
  WorkerSource(const ProblemSpec& problem, const Descriptor& references, const WorkerEvents& events,
               Ledger& ledger);

  [[nodiscard]] const Reply& first_opening() const { return first_opening_; }
  // What opening the default instance takes, and what a new worker pays of that.
  [[nodiscard]] double open_s() const { return open_s_; }
  [[nodiscard]] double reopen_s() const { return forks_ ? 0 : open_s_; }

  // One that has opened `instance`, which has opened before. It may have opened `other` too, and nothing
  // else.
  ReadyWorker take(const Instance& instance, const std::optional<Instance>& other = std::nullopt);
  // One of the default instance alone, which has launched nothing.
  void give_back(ReadyWorker worker) { spare_ = std::move(worker); }
  // Call it when the problem has changed.
  void forget();
  // The same if the plugin now declares otherwise. first_opening() then has that.
  void open_again();
  // The same in the worker that has made a survey, which is then given back. False if that needs another.
  bool open_again_in(ReadyWorker surveyor);

 private:
  std::unique_ptr<Worker> start(const Instance& instance);
  std::unique_ptr<Worker> fork_with(const Instance& other);

  const ProblemSpec& problem_;
  const Descriptor& references_;
  const WorkerEvents& events_;
  Ledger& ledger_;
  Reply first_opening_;
  double open_s_ = 0;
  bool forks_ = false;
  ReadyWorker spare_;
  // These serve nothing but forks. The first has opened the default instance, and the others one more each.
  // They are null where that has failed.
  std::unique_ptr<Worker> parent_;
  std::map<Instance, std::unique_ptr<Worker>> parents_with_;
};

}  // namespace tune
