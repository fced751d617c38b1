// Feeds a strategy with one part's times.
#include "tuner/engine/part_tuner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace tune {
namespace {

// Each failure costs several runs to trace. A part is given up after this many, and as many more as it has
// values that passed.
constexpr std::size_t tolerated_failures = 3;

Configuration coordinates_of(const Value& value, const std::string& separator) {
  const std::string text = to_string(value);
  Configuration config;
  for (const std::string& piece : separator.empty() ? std::vector{text} : split(text, separator.front()))
    config.parameters[fmt::format("p{}", config.parameters.size())] = guess_value(piece);
  return config;
}

Space space_of(const std::vector<Value>& values, const std::string& separator) {
  std::vector<Configuration> configs;
  configs.reserve(values.size());
  for (const Value& value : values) configs.push_back(coordinates_of(value, separator));
  return Space(configs);
}

}  // namespace

PartTuner::PartTuner(PartInfo part, const std::vector<Value>& values, const std::string& strategy,
                     std::uint64_t seed)
    : part_(std::move(part)),
      space_(space_of(values, part_.separator)),
      strategy_(make_strategy(strategy, {.space = space_, .seed = seed})) {
  for (const Value& value : values) {
    const Point point = space_.find(coordinates_of(value, part_.separator)).value();
    if (values_.emplace(point, value).second) points_[value] = point;
  }
}

bool PartTuner::is_given_up() const {
  return is_distrusted_ || failures_.size() >= tolerated_failures + times_ms_.size();
}

std::optional<Value> PartTuner::next_value() {
  if (is_given_up()) return std::nullopt;
  const std::vector<Point> points = strategy_->ask(1);
  if (points.empty()) return std::nullopt;
  return values_.at(points.front());
}

// A disturbance only ever adds time, so a value stands by its shortest.
std::optional<Value> PartTuner::next_contender(std::size_t count) const {
  std::vector<Value> order;
  order.reserve(times_ms_.size());
  for (const auto& [value, times] : times_ms_) order.push_back(value);
  if (order.empty() || is_distrusted_) return std::nullopt;
  std::ranges::stable_sort(order, {},
                           [&](const Value& value) { return std::ranges::min(times_ms_.at(value)); });
  order.resize(std::min(count, order.size()));
  return std::ranges::min(order, {}, [&](const Value& value) { return times_ms_.at(value).size(); });
}

void PartTuner::tell(const Value& value, std::optional<double> loss) {
  const bool is_first = !times_ms_.contains(value) && !failures_.contains(value);
  if (is_first) strategy_->tell({.point = points_.at(value), .loss = loss});
}

void PartTuner::learn_time(const Value& value, double time_ms) {
  if (!points_.contains(value) || failures_.contains(value)) return;
  tell(value, std::log(time_ms));
  times_ms_[value].push_back(time_ms);
}

void PartTuner::learn_failure(const Value& value, const std::string& reason) {
  if (!points_.contains(value)) return;
  tell(value, std::nullopt);
  times_ms_.erase(value);
  failures_.emplace(value, reason);
}

std::string PartTuner::failure_note() const {
  if (failures_.empty()) return "";
  const auto& [value, reason] = *failures_.begin();
  return fmt::format("{} failed with {} of the {} that it tried{}; with {}: {}", part_.name, failures_.size(),
                     counted(failures_.size() + times_ms_.size(), "value"),
                     is_given_up() ? ", and was not searched further" : "", to_string(value), reason);
}

}  // namespace tune
