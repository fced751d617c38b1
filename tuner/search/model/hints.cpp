// What earlier runs suggest about one variant.
#include "tuner/search/model/hints.hpp"

#include <algorithm>
#include <numeric>

namespace tune {
namespace {

constexpr std::size_t max_sources = 24;
constexpr std::size_t max_opinions = 8;
constexpr std::size_t max_training_points = 160;
constexpr std::size_t max_favourites = 200;
constexpr std::size_t max_remembered = 100'000;

std::vector<Observation> best_first(const Prior& prior, std::size_t branch) {
  std::vector<Observation> seen;
  std::ranges::copy_if(prior, std::back_inserter(seen),
                       [&](const Observation& one) { return one.point.branch == branch; });
  std::ranges::stable_sort(seen, {}, [](const Observation& one) { return one.score.value_or(HUGE_VAL); });
  return seen;
}

}  // namespace

Hints::Hints(const SearchContext& context, std::size_t branch, const Encoding& encoding, Random& random)
    : encoding_(encoding) {
  const std::vector<Prior>& priors = context.priors;
  std::set<Levels> favourites;
  // The last ones given are the newest.
  for (const Prior& prior : std::span(priors).last(std::min(priors.size(), max_sources))) {
    const std::vector<Observation> seen = best_first(prior, branch);
    if (seen.empty() || !seen.front().score) continue;
    std::vector<std::optional<double>> scores(seen.size());
    std::ranges::transform(seen, scores.begin(), &Observation::score);
    const Eigen::VectorXf targets = model_targets(scores);
    Source& source = sources_.emplace_back(Source{{}, GaussianProcess(encoding.expected_weights())});
    std::vector<Levels> training;
    std::vector<Eigen::Index> rows;
    for (std::size_t i = 0; i < seen.size(); ++i) {
      source.targets.try_emplace(seen[i].point.levels, targets[static_cast<Eigen::Index>(i)]);
      if (i * std::min(priors.size(), max_sources) < max_favourites && seen[i].score)
        favourites.insert(seen[i].point.levels);
      if (i >= max_training_points / 4 && random.below(seen.size()) >= max_training_points) continue;
      training.push_back(seen[i].point.levels);
      rows.push_back(static_cast<Eigen::Index>(i));
    }
    const Branch& part = context.space.branches()[branch];
    const bool complete = part.listed() && source.targets.size() == part.list().size();
    if (!complete) source.model.fit(encoding.encode(training), targets(rows), 8);
    if (std::ranges::count(winners_, seen.front().point.levels) == 0)
      winners_.push_back(seen.front().point.levels);
  }
  favourites_.assign(favourites.begin(), favourites.end());
  if (favourites_.empty()) return;
  const auto consensus = [&](const Levels& levels) { return opinions({levels}).sum(); };
  std::ranges::stable_sort(winners_, {}, consensus);
  if (const Levels& agreed = *std::ranges::min_element(favourites_, {}, consensus);
      agreed != winners_.front()) {
    winners_.insert(winners_.begin(), agreed);
  }
}

Eigen::Index Hints::count() const {
  return static_cast<Eigen::Index>(std::min(sources_.size(), max_opinions));
}

Eigen::MatrixXf Hints::opinions(const std::vector<Levels>& points) const {
  Eigen::MatrixXf result(points.size(), count());
  if (sources_.empty()) return result;
  if (known_.size() > max_remembered) known_.clear();
  for (std::size_t row = 0; row < points.size(); ++row) {
    const auto [entry, added] = known_.try_emplace(points[row], Eigen::VectorXf::Zero(count()));
    for (std::size_t i = 0; added && i < sources_.size(); ++i) {
      const auto seen = sources_[i].targets.find(points[row]);
      const float opinion = seen != sources_[i].targets.end()
                                ? seen->second
                                : sources_[i].model.predict(encoding_.encode({points[row]}), false).mean[0];
      float& mean = entry->second[static_cast<Eigen::Index>(i % max_opinions)];
      const std::size_t earlier = i / max_opinions;
      mean += (opinion - mean) / static_cast<float>(earlier + 1);
    }
    result.row(static_cast<Eigen::Index>(row)) = entry->second;
  }
  return result;
}

}  // namespace tune
