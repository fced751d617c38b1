// One variant's part of a space.
#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "tuner/space/space.hpp"

namespace tune {
namespace {

// Past either bound a branch is described, not listed. Together they keep listing under half a second and
// about 20 MB.
constexpr std::size_t max_listed = 200'000;
constexpr std::int64_t max_listing_steps = 10'000'000;
// A branch that is not listed keeps some samples, which also stand in when a later search for one fails.
constexpr std::size_t kept_samples = 1000;
constexpr int attempts_for_kept_samples = 20'000;
constexpr int attempts_for_one_sample = 100;

// Among sorted values: the one that is equal, or else a number of the same size.
std::optional<Level> level_of(const std::vector<Value>& values, const Value& wanted) {
  const auto next = static_cast<std::size_t>(std::ranges::lower_bound(values, wanted) - values.begin());
  const auto same_size = [&](std::size_t at) {
    return as_number(wanted) && as_number(values[at]) == as_number(wanted);
  };
  if (next < values.size() && (values[next] == wanted || same_size(next))) return static_cast<Level>(next);
  if (next > 0 && same_size(next - 1)) return static_cast<Level>(next - 1);
  return std::nullopt;
}

}  // namespace

Branch::Branch(VariantInfo variant, const std::vector<Constraint>& constraints, const Values& constants,
               const std::vector<Parameter>& foreign)
    : variant_(std::move(variant)) {
  sort_values();
  rules_.emplace(variant_, constraints, constants, foreign);
  list_combinations();
}

Branch::Branch(const std::vector<const Configuration*>& configs)
    : variant_{.backend = configs.front()->backend, .name = configs.front()->variant} {
  std::map<std::string, std::set<Value>> seen;
  for (const Configuration* config : configs) {
    for (const auto& [name, value] : config->parameters) seen[name].insert(value);
  }
  for (const auto& [name, values] : seen) {
    if (values.size() >= inactive)
      throw InputError("the parameter {} has more than {} values", name, inactive - 1);
    variant_.parameters.push_back({.name = name, .values = {values.begin(), values.end()}});
  }
  for (const Configuration* config : configs) list_.push_back(look_up(config->parameters).value_or(Levels{}));
  defaults_ = list_.front();
  std::ranges::sort(list_);
  list_.erase(std::ranges::unique(list_).begin(), list_.end());
  size_ = static_cast<double>(list_.size());
}

void Branch::sort_values() {
  for (Parameter& parameter : variant_.parameters) {
    const Value first = parameter.values.front();
    std::ranges::sort(parameter.values);
    const auto position = std::ranges::find(parameter.values, first);
    defaults_.push_back(static_cast<Level>(position - parameter.values.begin()));
  }
}

void Branch::list_combinations() {
  listed_ = rules_->enumerate({}, max_listing_steps, [&](const Levels& levels) {
    list_.push_back(levels);
    return list_.size() <= max_listed;
  });
  size_ = static_cast<double>(list_.size());
  if (listed_) return;
  // Keep a spread of valid combinations instead of the first corner of the space.
  if (list_.size() > 1) list_.resize(1);
  list_.shrink_to_fit();
  Random random(0);
  for (int i = 0; i < attempts_for_kept_samples && list_.size() < kept_samples; ++i) {
    if (auto found = rules_->sample(random)) list_.push_back(std::move(*found));
  }
  // A run file can hold no infinity.
  constexpr double largest_count = 1e300;
  size_ = list_.empty() ? 0 : std::max({size_, std::min(rules_->estimate_count(), largest_count), 1.0});
}

Levels Branch::default_levels() const {
  if (Levels levels = defaults_; normalize(levels)) return levels;
  const auto distance_from_defaults = [&](const Levels& levels) {
    int distance = 0;
    for (std::size_t i = 0; i < levels.size(); ++i) {
      if (levels[i] != inactive) distance += std::abs(levels[i] - defaults_[i]);
    }
    return distance;
  };
  return *std::ranges::min_element(list_, {}, distance_from_defaults);
}

Levels Branch::sample(Random& random) const {
  if (!listed_) {
    for (int i = 0; i < attempts_for_one_sample; ++i) {
      if (auto found = rules_->sample(random)) return std::move(*found);
    }
  }
  return list_[random.below(list_.size())];
}

bool Branch::normalize(Levels& levels) const {
  if (rules_) return rules_->normalize(levels, defaults_);
  return std::ranges::binary_search(list_, levels);
}

std::optional<Levels> Branch::after(const std::optional<Levels>& levels) const {
  if (listed_) {
    const auto next = levels ? std::ranges::upper_bound(list_, *levels) : list_.begin();
    if (next == list_.end()) return std::nullopt;
    return *next;
  }
  std::optional<Levels> next;
  rules_->enumerate(levels.value_or(Levels{}), max_listing_steps, [&](const Levels& found) {
    next = found;
    return false;
  });
  return next;
}

std::optional<Levels> Branch::look_up(const Values& parameters) const {
  Levels levels;
  std::size_t used = 0;
  for (const Parameter& parameter : variant_.parameters) {
    levels.push_back(inactive);
    const auto given = parameters.find(parameter.name);
    if (given == parameters.end()) continue;
    const std::optional<Level> level = level_of(parameter.values, given->second);
    if (!level) return std::nullopt;
    levels.back() = *level;
    ++used;
  }
  if (used != parameters.size()) return std::nullopt;
  return levels;
}

std::optional<Levels> Branch::levels_of(const Values& parameters) const {
  std::optional<Levels> levels = look_up(parameters);
  if (!levels) return std::nullopt;
  Levels normalized = *levels;
  if (!normalize(normalized) || normalized != *levels) return std::nullopt;
  return levels;
}

}  // namespace tune
