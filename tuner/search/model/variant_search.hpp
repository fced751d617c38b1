// Bayesian optimisation within one variant.
#pragma once

#include <functional>

#include "tuner/search/model/hints.hpp"

namespace tune {

class VariantSearch {
 public:
  // `is_new` tells whether a point may still be proposed.
  VariantSearch(const SearchContext& context, std::size_t branch, Random& random,
                std::function<bool(const Point&)> is_new);
  VariantSearch(const VariantSearch&) = delete;
  VariantSearch& operator=(const VariantSearch&) = delete;

  void learn(const Observation& observation);
  // Null to leave the choice to chance.
  std::optional<Point> propose();

  [[nodiscard]] std::optional<double> best_score() const {
    return seen_.empty() ? std::nullopt : seen_[ranking_.front()].score;
  }

 private:
  struct Candidate {
    Levels levels;
    double improvement;
  };

  struct Training {
    std::vector<Levels> points;
    Eigen::VectorXf targets;
  };

  GaussianProcess& model() { return hinted_ ? hinted_model_ : plain_model_; }
  [[nodiscard]] Features features(const std::vector<Levels>& points) const;
  [[nodiscard]] Training training_set() const;
  [[nodiscard]] bool hints_hold(const Training& training) const;
  void fit(const Training& training);
  void add_neighbours(const Levels& levels, std::vector<Levels>& points) const;
  // Adds those of `points` that are new to `rated`, which stays sorted, best first.
  void rate(std::vector<Levels> points, std::size_t most, std::vector<Candidate>& rated);

  const Space& space_;
  std::size_t branch_;
  Random& random_;
  std::function<bool(const Point&)> is_new_;
  Encoding encoding_;
  Hints hints_;
  GaussianProcess plain_model_;
  GaussianProcess hinted_model_;
  bool hinted_ = false;           // Which of them makes the current proposal.
  std::vector<Levels> openings_;  // Tried first, in this order.
  std::size_t hinted_openings_ = 0;
  std::vector<Observation> seen_;
  std::vector<std::size_t> ranking_;  // Of `seen_`, best first.
  std::set<Levels> considered_;       // For the proposal that is being made.
  float best_target_ = 0;
};

}  // namespace tune
