// The default strategy: a model for each variant, and trials shared among the variants by their promise.
#include <algorithm>
#include <cmath>
#include <deque>

#include "tuner/search/model/variant_search.hpp"
#include "tuner/search/registry.hpp"

namespace tune {
namespace {

constexpr std::size_t initial_trials = 4;  // That every variant gets before any gets more.
// Shares of the trials, relative to the best variant's.
constexpr double failing_share = 0.05;  // Of a variant that has only failed.
constexpr double backend_share = 0.15;  // At least, for a backend's best variant, times its relative speed.
constexpr double min_share = 1e-9;

class ModelSearch final : public Strategy {
 public:
  explicit ModelSearch(const SearchContext& context) : Strategy(context) {
    for (std::size_t branch = 0; branch < space().branches().size(); ++branch) {
      searches_.emplace_back(context, branch, random(), [this](const Point& point) { return is_new(point); });
    }
  }

 private:
  void learn(const Observation& observation) override {
    searches_[observation.point.branch].learn(observation);
  }

  // Relative to the leader's. It falls quickly with the gap, but the best variant of each backend keeps a
  // share of the time, so that the comparison between backends is between tuned ones.
  [[nodiscard]] double share_of(std::size_t branch) const {
    const std::optional<double> own = searches_[branch].best_loss();
    if (!own) return failing_share;
    double best = *own;
    bool leads_backend = true;
    for (std::size_t other = 0; other < searches_.size(); ++other) {
      const double rival = searches_[other].best_loss().value_or(HUGE_VAL);
      best = std::min(best, rival);
      if (rival < *own && backend_of(other) == backend_of(branch)) leads_backend = false;
    }
    const double ratio = std::exp(best - *own);
    const double least = leads_backend ? backend_share * ratio : min_share;
    return std::max(std::pow(ratio, 3), least);
  }

  [[nodiscard]] const std::string& backend_of(std::size_t branch) const {
    return space().branches()[branch].variant().backend;
  }

  // Stride scheduling: the variant whose next turn is earliest goes next. Initial trials come before all
  // others.
  [[nodiscard]] double next_turn(std::size_t branch) const {
    const auto trials = static_cast<double>(taken_in(branch));
    if (trials < initial_trials) return trials - initial_trials;
    return (trials + 1 - initial_trials) / share_of(branch);
  }

  std::optional<Point> propose() override {
    std::optional<std::size_t> next;
    double earliest = HUGE_VAL;
    for (std::size_t branch = 0; branch < searches_.size(); ++branch) {
      const double turn = next_turn(branch);
      if (!has_new(branch) || turn >= earliest) continue;
      next = branch;
      earliest = turn;
    }
    if (!next) return std::nullopt;
    const std::optional<Point> point = searches_[*next].propose();
    return point ? point : random_new_point(*next);
  }

  std::deque<VariantSearch> searches_;
};

const bool model_registered = register_strategy<ModelSearch>("model");

}  // namespace
}  // namespace tune
