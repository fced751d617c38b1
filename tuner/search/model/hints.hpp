// What earlier runs suggest about one variant.
#pragma once

#include "tuner/search/model/encoding.hpp"

namespace tune {

class Hints {
 public:
  Hints(const SearchContext& context, std::size_t branch, const Encoding& encoding, Random& random);

  // How many opinions there are on each point. Many priors are averaged into a few.
  [[nodiscard]] Eigen::Index count() const;
  // A column for each opinion, scaled as model_targets. Where a prior has not been, its own model guesses.
  [[nodiscard]] Eigen::MatrixXf opinions(const std::vector<Levels>& points) const;

  // The priors' winners, the one that they agree on most first.
  [[nodiscard]] const std::vector<Levels>& winners() const { return winners_; }
  // The best few hundred points over all priors.
  [[nodiscard]] const std::vector<Levels>& favourites() const { return favourites_; }

 private:
  struct Source {
    std::map<Levels, float> targets;
    GaussianProcess model;
  };

  const Encoding& encoding_;
  std::vector<Source> sources_;
  std::vector<Levels> winners_;
  std::vector<Levels> favourites_;
  mutable std::map<Levels, Eigen::VectorXf> known_;
};

}  // namespace tune
