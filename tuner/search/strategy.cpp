// What all strategies share: no point is proposed twice.
#include "tuner/search/strategy.hpp"

#include <numeric>

namespace tune {

Strategy::Strategy(const SearchContext& context)
    : space_(context.space), random_(context.seed), taken_counts_(space_.branches().size()) {
  for (const Branch& branch : space_.branches()) left_.push_back(branch.size());
}

std::vector<Point> Strategy::ask(std::size_t count) {
  std::vector<Point> points;
  while (points.size() < count) {
    std::optional<Point> point = propose();
    if (!point || !is_new(*point)) point = random_new_point();
    if (!point) break;
    take(*point);
    points.push_back(std::move(*point));
  }
  return points;
}

void Strategy::tell(const Observation& observation) {
  take(observation.point);
  learn(observation);
}

void Strategy::take(const Point& point) {
  if (!taken_.insert(point).second) return;
  ++taken_counts_[point.branch];
  // An estimated size must not run out before the branch does.
  double& left = left_[point.branch];
  if (space_.branches()[point.branch].listed() || left >= 2) left -= 1;
}

std::optional<Point> Strategy::random_new_point(std::size_t branch) {
  if (left_[branch] <= 0) return std::nullopt;
  const Branch& part = space_.branches()[branch];
  for (int attempt = 0; attempt < (part.listed() ? 50 : 2000); ++attempt) {
    Point point{branch, part.sample(random_)};
    if (is_new(point)) return point;
  }
  const std::size_t start = random_.below(part.list().size());
  for (std::size_t i = 0; i < part.list().size(); ++i) {
    Point point{branch, part.list()[(start + i) % part.list().size()]};
    if (is_new(point)) return point;
  }
  left_[branch] = 0;
  return std::nullopt;
}

std::optional<Point> Strategy::random_new_point() {
  while (true) {
    double position = std::accumulate(left_.begin(), left_.end(), 0.0);
    if (position <= 0) return std::nullopt;
    position *= random_.unit();
    std::size_t branch = 0;
    for (; branch + 1 < left_.size() && position >= left_[branch]; ++branch) position -= left_[branch];
    if (auto point = random_new_point(branch)) return point;
  }
}

}  // namespace tune
