// Asks a strategy for the next points early.
#include "tuner/engine/lookahead.hpp"

#include <algorithm>

#include "harness/client/interrupt.hpp"

namespace tune {

// A point that is asked for early is chosen on less knowledge, so the queue is just long enough to keep the
// builders busy.
Lookahead::Lookahead(Session& session, const Space& space, Strategy& strategy, int builders)
    : session_(session), space_(space), strategy_(strategy), depth_(static_cast<std::size_t>(builders) + 1) {
  if (builders > 0) pool_.emplace(session.pool().problem(), builders, session.deadline());
}

// Only a GPU can be timed while the cores compile.
bool Lookahead::may_time_now() const {
  return !built_.empty() && (building_ == 0 || built_.front().config.backend == "cuda");
}

std::optional<Lookahead::Candidate> Lookahead::next(std::uint64_t trials_left, double seconds) {
  if (seconds <= 0) return std::nullopt;
  if (!pool_) {
    const std::vector<Point> points = strategy_.ask(1);
    return points.empty() ? std::nullopt : std::optional(Candidate{points.front(), {}});
  }
  const bool on_gpu =
      std::ranges::all_of(built_, [](const Trial& trial) { return trial.config.backend == "cuda"; });
  const std::size_t ahead = building_ + built_.size();
  const std::size_t wanted = std::min<std::uint64_t>(depth_, trials_left);
  for (const Point& point : strategy_.ask(on_gpu && wanted > ahead ? wanted - ahead : 0)) {
    pool_->submit(space_.configuration(point));
    ++building_;
  }
  for (const Stopwatch watch; !may_time_now();) {
    throw_if_interrupted();
    if (building_ == 0 || watch.seconds() > seconds) return std::nullopt;
    session_.progress().doing("compiling");
    if (std::optional<Trial> trial = pool_->take(0.05)) {
      --building_;
      built_.push_back(std::move(*trial));
    }
  }
  const Trial trial = std::move(built_.front());
  built_.pop_front();
  return Candidate{*space_.find(trial.config),
                   trial.status != Status::ok ? std::optional(trial) : std::nullopt};
}

}  // namespace tune
