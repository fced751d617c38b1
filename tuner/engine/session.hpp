// What the search and the finals of one run share.
#pragma once

#include <set>

#include "harness/client/worker_pool.hpp"
#include "results/store/run_file.hpp"
#include "tuner/engine/progress.hpp"

namespace tune {

class Session {
 public:
  // `rerun` is the command line that names this problem; the budget counts from when `clock` started.
  Session(WorkerPool& pool, RunFile& file, Progress& progress, const Header& header, std::string rerun,
          Stopwatch clock)
      : pool_(pool),
        file_(file),
        progress_(progress),
        header_(header),
        rerun_(std::move(rerun)),
        clock_(clock) {}

  [[nodiscard]] WorkerPool& pool() const { return pool_; }
  [[nodiscard]] Progress& progress() const { return progress_; }
  [[nodiscard]] const Trials& trials() const { return file_.run().trials; }
  [[nodiscard]] const Header& header() const { return header_; }
  [[nodiscard]] const Goal& goal() const { return header_.goal; }
  // Both are infinite without a budget.
  [[nodiscard]] double budget_s() const { return header_.budget_s.value_or(Deadline::never); }
  [[nodiscard]] double remaining_s() const { return budget_s() - clock_.seconds(); }

  // Time that the budget does not count.
  void pause_budget(double seconds) { clock_.skip(seconds); }

  // A resumed run may hold trials that today's narrower space does not; those cannot win.
  void exclude(const Configuration& config) { excluded_.insert(config); }
  [[nodiscard]] bool may_win(const Configuration& config) const { return !excluded_.contains(config); }
  // An earlier winner: it is not stopped for being slow, and is a finalist whatever its time.
  void pin(const Configuration& config) { pinned_.push_back(config); }
  [[nodiscard]] const std::vector<Configuration>& pinned() const { return pinned_; }
  // The trials that could win, best first.
  [[nodiscard]] std::vector<const Trial*> candidates() const;

  // Only the user's --timeout.
  [[nodiscard]] Deadline deadline() const;

  // Checks and briefly times a configuration, and records it. Null, with nothing recorded, if it is still
  // running after `seconds`.
  std::optional<Trial> screen(const Configuration& config, double seconds);

  // Screens those that have no trial yet.
  void screen_pinned();

  // Appends to the run file. A failure gets the command that reruns it, and is shown.
  void record(Trial trial);
  // For a configuration that had passed: it keeps the time that it would have won with.
  void record_late_failure(const Trial& outcome, const std::string& context);

  // What one checked launch of a configuration costs in wall-clock time.
  [[nodiscard]] double launch_cost_s(const Trial& trial) const;
  [[nodiscard]] bool check_is_broken() const { return check_is_broken_; }

 private:
  void learn_times(const Trial& trial);

  WorkerPool& pool_;
  RunFile& file_;
  Progress& progress_;
  const Header& header_;
  std::string rerun_;
  Stopwatch clock_;
  std::map<Configuration, double> launch_cost_s_;
  std::map<std::string, double> best_ms_;  // By backend, and by backend/variant.
  std::set<Configuration> excluded_;
  std::vector<Configuration> pinned_;
  std::size_t trials_learnt_ = 0;
  int rejections_shown_ = 0;
  bool check_is_broken_ = false;
};

Deadline::Limit timeout_limit(double timeout_s);

Request make_request(Action action, const Configuration& config, int launches = 0);

// Adds the warnings that `trial` does not have yet.
void add_warnings(Trial& trial, const std::vector<std::string>& warnings);

}  // namespace tune
