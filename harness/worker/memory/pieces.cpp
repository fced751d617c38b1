// Spreads the gate's passes over host memory on a few threads.
#include "harness/worker/memory/pieces.hpp"

#include <tune/cores.hpp>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace tune {
namespace {

using Body = std::function<void(std::size_t, std::size_t)>;

class Crew {
 public:
  Crew() {
    for (int i = 1; i < std::min(usable_cores() / 2, 8); ++i) {
      std::thread([this] {
        std::unique_lock lock(mutex_);
        while (true) {
          work_ready_.wait(lock, [&] { return next_ < bytes_; });
          work(lock);
        }
      }).detach();
    }
  }

  // The caller works too, and waits only for pieces that were taken: a helper that the scheduler is slow
  // to wake delays nothing.
  void run(std::size_t bytes, const Body& body) {
    std::unique_lock lock(mutex_);
    body_ = &body;
    next_ = 0;
    bytes_ = bytes;
    if (bytes > 2 * piece_bytes) work_ready_.notify_all();
    work(lock);
    all_done_.wait(lock, [&] { return busy_ == 0; });
  }

 private:
  void work(std::unique_lock<std::mutex>& lock) {
    while (next_ < bytes_) {
      const std::size_t start = next_;
      const std::size_t size = std::min(piece_bytes, bytes_ - start);
      next_ += size;
      ++busy_;
      lock.unlock();
      (*body_)(start, size);
      lock.lock();
      if (--busy_ == 0) all_done_.notify_one();
    }
  }

  std::mutex mutex_;
  std::condition_variable work_ready_;
  std::condition_variable all_done_;
  const Body* body_ = nullptr;
  std::size_t next_ = 0;
  std::size_t bytes_ = 0;
  int busy_ = 0;
};

}  // namespace

void in_pieces(std::size_t bytes, const Body& body) {
  static auto* const crew = new Crew;  // Its threads never end.
  crew->run(bytes, body);
}

}  // namespace tune
