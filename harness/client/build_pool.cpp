// Extra workers that compile configurations. A thread waits on each.
#include "harness/client/build_pool.hpp"

#include "base/error.hpp"
#include "base/stopwatch.hpp"
#include "harness/client/interrupt.hpp"

namespace tune {

BuildPool::BuildPool(ProblemSpec problem, int builders, Deadline deadline)
    : problem_(std::move(problem)), deadline_(std::move(deadline)) {
  problem_.for_build = true;
  for (int i = 0; i < builders; ++i) threads_.emplace_back([this] { serve(); });
}

BuildPool::~BuildPool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void BuildPool::submit(const Configuration& config) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(config);
  changed_.notify_all();
}

std::optional<Trial> BuildPool::take(double seconds) {
  throw_if_interrupted();
  std::unique_lock lock(mutex_);
  const auto has_news = [&] { return error_ || !built_.empty(); };
  if (!changed_.wait_for(lock, std::chrono::duration<double>(seconds), has_news)) return std::nullopt;
  if (error_) std::rethrow_exception(error_);
  Trial trial = std::move(built_.front());
  built_.pop_front();
  return trial;
}

std::optional<Configuration> BuildPool::next_job() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return stopping_ || !waiting_.empty(); });
  if (stopping_) return std::nullopt;
  Configuration config = std::move(waiting_.front());
  waiting_.pop_front();
  return config;
}

void BuildPool::serve() try {
  WorkerEvents events;
  events.waiting = [this] {
    if (stopping_) throw Interrupted();
  };
  std::unique_ptr<Worker> worker;
  const auto build = [&](const Configuration& config) {
    if (!worker)
      worker =
          start_worker(make_reference_file(), events, {.action = Action::open, .problem = problem_}, true)
              .worker;
    Reply reply;
    try {
      reply = worker->call({.action = Action::build, .config = config}, deadline_);
    } catch (const InputError&) {
      // Building ahead only saves time. Its trial meets the same refusal, and tells whose fault that is.
      reply.needs_restart = true;
    }
    if (reply.needs_restart) worker.reset();
    return reply;
  };
  while (const std::optional<Configuration> config = next_job()) {
    const bool has_built_others = worker != nullptr;
    const Stopwatch watch;
    Reply reply = build(*config);
    // Unlike a compile error, a crash or a hang may come from an earlier build.
    if (has_built_others && reply.needs_restart && reply.trial.status != Status::ok) reply = build(*config);
    reply.trial.config = *config;
    reply.trial.cost_s = watch.seconds();
    const std::scoped_lock lock(mutex_);
    built_.push_back(std::move(reply.trial));
    changed_.notify_all();
  }
} catch (...) {
  const std::scoped_lock lock(mutex_);
  error_ = std::current_exception();
  changed_.notify_all();
}

}  // namespace tune
