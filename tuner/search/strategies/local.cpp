// Local search: starts from each variant's default, moves to the first better neighbour, and restarts at
// random from a local optimum.
#include "tuner/search/registry.hpp"

namespace tune {
namespace {

class LocalSearch final : public Strategy {
 public:
  using Strategy::Strategy;

 private:
  std::optional<Point> propose() override {
    while (defaults_tried_ < space().branches().size()) {
      Point point = space().default_point(defaults_tried_);
      ++defaults_tried_;
      if (is_new(point)) return point;
    }
    while (!untried_.empty()) {
      Point point = std::move(untried_.back());
      untried_.pop_back();
      if (is_new(point)) return point;
    }
    current_loss_.reset();
    return random_new_point();
  }

  void learn(const Observation& observation) override {
    if (!observation.loss || (current_loss_ && observation.loss >= current_loss_)) return;
    current_loss_ = observation.loss;
    untried_ = space().neighbours(observation.point);
    random().shuffle(untried_);
  }

  std::size_t defaults_tried_ = 0;
  std::optional<double> current_loss_;
  std::vector<Point> untried_;  // Neighbours of the current point.
};

const bool local_registered = register_strategy<LocalSearch>("local");

}  // namespace
}  // namespace tune
