// A loop on a pool of standard threads. OpenMP's and oneTBB's threads spin after a loop, while the next
// launch is being timed. The pool's own code allocates nothing on its threads, which a worker would meter.
#include "base/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace tune {
namespace {

// Hands out its indices in order, to any thread that works on it.
class SharedLoop {
 public:
  SharedLoop(std::size_t count, const std::function<void(std::size_t)>& body)
      : count_(count), body_(body), failed_index_(count) {}

  void work() noexcept {
    for (std::size_t index = next_++; index < count_; index = next_++) {
      try {
        body_(index);
      } catch (...) {
        fail(index);
      }
    }
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  // Both belong to the pool, and are guarded by its mutex.
  std::size_t helpers_wanted = 0;
  std::size_t helpers_working = 0;

 private:
  void fail(std::size_t index) {
    next_ = count_;
    const std::scoped_lock lock(failure_mutex_);
    if (index > failed_index_) return;
    failed_index_ = index;
    failure_ = std::current_exception();
  }

  std::size_t count_;
  const std::function<void(std::size_t)>& body_;
  std::atomic<std::size_t> next_ = 0;
  std::mutex failure_mutex_;
  std::size_t failed_index_;
  std::exception_ptr failure_;
};

class ThreadPool {
 public:
  void grow_to(std::size_t threads) {
    const std::scoped_lock lock(mutex_);
    for (; threads_ < threads; ++threads_) std::thread([this] { serve(); }).detach();
  }

  // The caller works too, and waits only for helpers that have joined in. So one that the scheduler is slow
  // to wake delays nothing, and a nested loop cannot deadlock.
  void run(SharedLoop& loop, std::size_t helpers) {
    std::unique_lock lock(mutex_);
    loop.helpers_wanted = helpers;
    open_loops_.push_back(&loop);
    lock.unlock();
    for (std::size_t i = 0; i < helpers; ++i) loop_opened_.notify_one();

    loop.work();

    lock.lock();
    std::erase(open_loops_, &loop);
    helper_left_.wait(lock, [&] { return loop.helpers_working == 0; });
  }

 private:
  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      loop_opened_.wait(lock, [&] { return !open_loops_.empty(); });
      SharedLoop& loop = *open_loops_.back();
      ++loop.helpers_working;
      --loop.helpers_wanted;
      if (loop.helpers_wanted == 0) open_loops_.pop_back();
      lock.unlock();

      loop.work();

      lock.lock();
      --loop.helpers_working;
      if (loop.helpers_working == 0) helper_left_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable loop_opened_;
  std::condition_variable helper_left_;
  std::vector<SharedLoop*> open_loops_;  // Those that want more helpers.
  std::size_t threads_ = 0;
};

}  // namespace

std::size_t available_threads() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  return static_cast<std::size_t>(CPU_COUNT(&allowed));
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body, std::size_t max_threads) {
  static auto* const pool = new ThreadPool;  // Never destroyed, since its threads never end.
  static const std::size_t cores = available_threads();
  const std::size_t threads = std::clamp<std::size_t>(max_threads, 1, cores);
  pool->grow_to(threads - 1);

  const std::size_t useful_threads = std::min(threads, count);
  if (useful_threads <= 1) {
    for (std::size_t index = 0; index < count; ++index) body(index);
    return;
  }
  SharedLoop loop(count, body);
  pool->run(loop, useful_threads - 1);
  loop.rethrow_failure();
}

}  // namespace tune
