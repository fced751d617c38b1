// Bayesian optimisation within one variant: proposes the candidate with the highest expected improvement.
#include "tuner/search/model/variant_search.hpp"

#include <algorithm>
#include <numbers>

namespace tune {
namespace {

constexpr std::size_t trials_before_model = 4;
constexpr std::size_t max_hinted_openings = 4;
constexpr float opinions_weight = 2.5F;  // Shared among them.
constexpr float least_correlation = 0.5F;
constexpr std::size_t leaders = 4;  // Whose neighbours are candidates.
// A proposal's cost grows with the cube of this, whatever the number of trials.
constexpr std::size_t most_training_points = 200;

Eigen::ArrayXf expected_weights(const Encoding& encoding, const Hints& hints) {
  Eigen::ArrayXf weights(encoding.expected_weights().size() + hints.count());
  weights << encoding.expected_weights(),
      Eigen::ArrayXf::Constant(hints.count(),
                               opinions_weight / std::max(static_cast<float>(hints.count()), 1.0F));
  return weights;
}

double expected_improvement(double gain, double deviation) {
  const double z = gain / deviation;
  return gain * std::erfc(-z / std::numbers::sqrt2) / 2 +
         deviation * std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

}  // namespace

VariantSearch::VariantSearch(const SearchContext& context, std::size_t branch, Random& random,
                             std::function<bool(const Point&)> is_new)
    : space_(context.space),
      branch_(branch),
      random_(random),
      is_new_(std::move(is_new)),
      encoding_(space_.branches()[branch].variant()),
      hints_(context, branch, encoding_, random),
      plain_model_(encoding_.expected_weights()),
      hinted_model_(expected_weights(encoding_, hints_)),
      openings_(hints_.winners()) {
  openings_.resize(std::min(openings_.size(), max_hinted_openings));
  hinted_openings_ = openings_.size();
  if (space_.branches()[branch].has_default()) openings_.push_back(space_.default_point(branch).levels);
}

void VariantSearch::learn(const Observation& observation) {
  const auto score_of = [&](std::size_t index) { return seen_[index].score.value_or(HUGE_VAL); };
  seen_.push_back(observation);
  ranking_.insert(std::ranges::upper_bound(ranking_, score_of(seen_.size() - 1), {}, score_of),
                  seen_.size() - 1);
}

Features VariantSearch::features(const std::vector<Levels>& points) const {
  Features own = encoding_.encode(points);
  if (!hinted_) return own;
  Features all(own.rows(), own.cols() + hints_.count());
  // Opinions span about five standard deviations, and a feature's differences count up to 1.
  all << own, hints_.opinions(points) / 5;
  return all;
}

// The best, where the optimum is likely; the latest, so that a poor idea is not repeated; and a spread.
VariantSearch::Training VariantSearch::training_set() const {
  const bool all = seen_.size() <= most_training_points;
  std::set<std::size_t> chosen(ranking_.begin(),
                               all ? ranking_.end() : ranking_.begin() + most_training_points / 3);
  for (std::size_t i = 1; !all && i <= most_training_points / 3; ++i) chosen.insert(seen_.size() - i);
  while (!all && chosen.size() < most_training_points) chosen.insert(random_.below(seen_.size()));
  std::vector<Levels> points;
  std::vector<std::optional<double>> scores;
  for (const std::size_t index : chosen) {
    points.push_back(seen_[index].point.levels);
    scores.push_back(seen_[index].score);
  }
  return {std::move(points), model_targets(scores)};
}

// Whether any opinion correlates with what has been measured here.
bool VariantSearch::hints_hold(const Training& training) const {
  const Eigen::MatrixXf opinions = hints_.opinions(training.points);
  const Eigen::MatrixXf centred = opinions.rowwise() - opinions.colwise().mean();
  const Eigen::ArrayXf covariances = centred.transpose() * training.targets;
  const Eigen::ArrayXf spreads = centred.colwise().norm().transpose() * training.targets.norm();
  return (covariances > least_correlation * spreads).any();
}

void VariantSearch::fit(const Training& training) {
  best_target_ = training.targets.minCoeff();
  // The weights settle as the data grow, while a step gets dearer.
  const int steps = seen_.size() < 50 ? 3 : (seen_.size() < 100 || seen_.size() % 5 < 2 ? 1 : 0);
  model().fit(features(training.points), training.targets, steps);
}

void VariantSearch::add_neighbours(const Levels& levels, std::vector<Levels>& points) const {
  for (Point& neighbour : space_.neighbours({branch_, levels})) points.push_back(std::move(neighbour.levels));
}

void VariantSearch::rate(std::vector<Levels> points, std::size_t most, std::vector<Candidate>& rated) {
  random_.shuffle(points);
  std::vector<Levels> fresh;
  for (Levels& levels : points) {
    if (fresh.size() < most && considered_.insert(levels).second && is_new_({branch_, levels}))
      fresh.push_back(std::move(levels));
  }
  if (fresh.empty()) return;
  const Prediction prediction = model().predict(features(fresh));
  for (std::size_t i = 0; i < fresh.size(); ++i) {
    const auto row = static_cast<Eigen::Index>(i);
    rated.push_back({std::move(fresh[i]),
                     expected_improvement(best_target_ - prediction.mean[row], prediction.deviation[row])});
  }
  std::ranges::stable_sort(rated, std::greater(), &Candidate::improvement);
}

std::optional<Point> VariantSearch::propose() {
  for (const Levels& levels : openings_) {
    if (Point point{branch_, levels}; is_new_(point)) return point;
  }
  // Random points come also after hinted ones: they are what shows whether the hints hold.
  if (seen_.size() < trials_before_model + hinted_openings_ || !best_score()) return std::nullopt;
  const Training training = training_set();
  // Even good priors can be wrong about just this machine's optimum, so every third proposal ignores them.
  hinted_ = seen_.size() % 3 != 0 && hints_hold(training);
  fit(training);

  // Starts near the best, at the priors' favourites and anywhere, then climbs from the most promising.
  considered_.clear();
  std::vector<Candidate> rated;
  std::vector<Levels> points;
  for (std::size_t i = 0; i < std::min(ranking_.size(), leaders); ++i)
    add_neighbours(seen_[ranking_[i]].point.levels, points);
  rate(std::exchange(points, {}), 150, rated);
  if (hinted_) rate(hints_.favourites(), seen_.size() < 100 ? 200 : 50, rated);
  const std::size_t samples = 20000 / (40 + training.points.size());
  while (points.size() < samples) points.push_back(space_.branches()[branch_].sample(random_));
  rate(std::exchange(points, {}), samples, rated);
  std::set<Levels> climbed;
  for (int round = 0; round < 3; ++round) {
    for (std::size_t i = 0; i < std::min<std::size_t>(rated.size(), 3); ++i) {
      if (climbed.insert(rated[i].levels).second) add_neighbours(rated[i].levels, points);
    }
    rate(std::exchange(points, {}), 80, rated);
  }
  return rated.empty() ? std::nullopt : std::optional(Point{branch_, rated.front().levels});
}

}  // namespace tune
