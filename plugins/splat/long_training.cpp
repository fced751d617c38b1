// Two sound trainings drift apart, and the reference may have had time for only the first steps. But Adam
// moves every parameter that has a gradient, at a pace that its learning rate sets, and most keep their
// direction.
#include "plugins/splat/long_training.hpp"

#include <fmt/core.h>
#include <tune/stage.hpp>

#include <algorithm>

#include "base/parallel.hpp"
#include "plugins/common/spread.hpp"
#include "plugins/splat/reference/rendering.hpp"

namespace splat {
namespace {

constexpr std::size_t sampled_gaussians = 16384;
constexpr double weak_gradient_share = 0.1;  // Of the parameter's mean.
constexpr double min_move_ulps = 16;         // A smaller move may be undone exactly.

// Adam's step is at most 7.3 learning rates, and rounding the sum can double it.
constexpr double max_step = 15;

// Limits on the parameters that the reference moved.
constexpr double max_unmoved_share = 0.02;
constexpr double spare_unmoved = 2;
constexpr int min_for_statistics = 100;
constexpr double max_reversed_share = 0.7;
constexpr double max_pace_ratio = 1.25;  // Either way, if the reference took every step.
// Otherwise they must have come this share of the reference's way, times the cube root of the ratio of the
// steps. Later steps than these count for nothing, since a training converges.
constexpr double min_early_pace = 0.5;
constexpr double steps_before_convergence = 100;

double mean_gradient(const Model& shape, const Trained& trained, int parameter,
                     std::span<const std::size_t> sample) {
  double sum = 0;
  for (const std::size_t gaussian : sample)
    sum += std::sqrt(trained.variances[shape.index_of(parameter, static_cast<int>(gaussian))]);
  return sum / static_cast<double>(sample.size());
}

struct Moves {
  int count = 0;
  int unmoved = 0;
  int reversed = 0;  // They went the other way than the reference's.
  double distance = 0;
  double expected_distance = 0;
};

void require_reachable(const Training& training, const Model& trained, int parameter) {
  const double reach = max_step * learning_rate(parameter) * static_cast<double>(training.cameras.size());
  for (int gaussian = 0; gaussian < trained.gaussians; ++gaussian) {
    const double distance =
        std::abs(double{trained(parameter, gaussian)} - training.start(parameter, gaussian));
    if (distance > reach)
      throw tune::Wrong(
          fmt::format("parameter {} ({}) of Gaussian {} moved by {:.3g}, and Adam can move it by {:.3g}",
                      parameter, attribute_names.at(attribute_of(parameter)), gaussian, distance, reach));
  }
}

double judge_moves(const Training& training, int parameter, const Moves& moves) {
  double most_used = 0;
  const auto require = [&](double used, const std::string& fault) {
    if (used > 1)
      throw tune::Wrong(fmt::format("parameter {} ({}), in {} Gaussians with a strong gradient: {}",
                                    parameter, attribute_names.at(attribute_of(parameter)), moves.count,
                                    fault));
    most_used = std::max(most_used, used);
  };
  require(moves.unmoved / (max_unmoved_share * moves.count + spare_unmoved),
          fmt::format("{} are untrained", moves.unmoved));
  if (moves.count < min_for_statistics) return most_used;
  require(moves.reversed / (max_reversed_share * moves.count + 2 * std::sqrt(moves.count)),
          fmt::format("{} moved against the reference's direction", moves.reversed));
  const double pace = moves.distance / moves.expected_distance;
  const std::string fault = fmt::format("they moved {:.2g} times as far as the reference's in {} of {} views",
                                        pace, training.trained_views(), training.cameras.size());
  if (training.trained_views() == training.cameras.size()) {
    require(std::abs(std::log(pace)) / std::log(max_pace_ratio), fault);
  } else {
    const double steps = std::min(static_cast<double>(training.cameras.size()), steps_before_convergence);
    const double step_ratio = std::max(steps / static_cast<double>(training.trained_views() - 1), 1.0);
    require(min_early_pace * std::cbrt(step_ratio) / pace, fault);
  }
  return most_used;
}

}  // namespace

std::vector<double> expected_moves(const Training& training, const Trained& trained) {
  const Model& start = training.start;
  const std::vector<std::size_t> sample = common::spread_over(start.gaussians, sampled_gaussians);
  std::vector<double> means(start.parameters());
  for (int parameter = 0; parameter < start.parameters(); ++parameter)
    means[parameter] = mean_gradient(start, trained, parameter, sample);
  std::vector<double> moves;
  for (int parameter = 0; parameter < start.parameters(); ++parameter) {
    // A gradient may be mere noise in all Gaussians, as by symmetry. That of a like parameter gives its
    // scale.
    double strong = means[parameter];
    for (int other = 0; other < start.parameters(); ++other) {
      const bool alike =
          attribute_of(other) == attribute_of(parameter) ||
          (attribute_of(parameter) == rotation_attribute && attribute_of(other) == scale_attribute);
      if (alike) strong = std::max(strong, rotation_noise_share * means[other]);
    }
    for (const std::size_t gaussian : sample) {
      const std::size_t i = start.index_of(parameter, static_cast<int>(gaussian));
      const double move = double{trained.values[i]} - start.values[i];
      const bool counts = std::sqrt(trained.variances[i]) > weak_gradient_share * strong &&
                          std::abs(move) > min_move_ulps * 0x1p-23 * std::abs(start.values[i]);
      moves.push_back(counts ? move : 0);
    }
  }
  return moves;
}

double check_moves(const Training& training, const Model& trained, std::span<const double> expected) {
  const std::vector<std::size_t> sample = common::spread_over(trained.gaussians, sampled_gaussians);
  std::vector<double> used(trained.parameters());
  tune::parallel_for(used.size(), [&](std::size_t index) {
    const auto parameter = static_cast<int>(index);
    require_reachable(training, trained, parameter);
    Moves moves;
    for (std::size_t i = 0; i < sample.size(); ++i) {
      const double wanted = expected[index * sample.size() + i];
      if (wanted == 0) continue;
      const auto gaussian = static_cast<int>(sample[i]);
      const double move = double{trained(parameter, gaussian)} - training.start(parameter, gaussian);
      ++moves.count;
      if (move == 0) ++moves.unmoved;
      if (move * wanted < 0) ++moves.reversed;
      moves.distance += std::abs(move);
      moves.expected_distance += std::abs(wanted);
    }
    used[index] = judge_moves(training, parameter, moves);
  });
  return std::ranges::max(used);
}

}  // namespace splat
