// Training by the reference's gradients.
#include "plugins/splat/reference/training.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "plugins/splat/reference/rendering.hpp"

namespace splat {
namespace {

constexpr std::size_t followed_budget = 8'000'000;  // Pixels and Gaussians, over all views.
constexpr std::size_t max_followed = 64;  // Beyond it, rounding has taken two sound trainings apart.

// Two sound trainings drift apart, since each step feeds on the rounding of those before. On a gradient that
// is mere noise, Adam takes a whole step either way.
constexpr double depth_drift = 2 * learning_rate(position_at);

double drift_of_loss(std::size_t view) {
  return 2e-4 * std::pow(std::max(static_cast<double>(view) / 10, 1.0), 2);
}

double mean_difference(std::span<const double> image, std::span<const std::uint8_t> photo) {
  double sum = 0;
  for (std::size_t i = 0; i < image.size(); ++i) sum += std::abs(image[i] - photo[i] / 255.0);
  return sum / static_cast<double>(image.size());
}

}  // namespace

std::size_t Training::followed_views() const {
  const std::size_t affordable = followed_budget / (cameras.front().pixels() + start.gaussians);
  return std::min(cameras.size(), std::clamp<std::size_t>(affordable, 2, max_followed));
}

double Training::loss_of(const Model& model, std::size_t view) const {
  return mean_difference(render(model, cameras[view]).image, photo(view));
}

Trained train(const Training& training) {
  Model model = training.start;
  Trained trained{{}, {}, {model.values, model.values + model.size()}, std::vector<double>(model.size())};
  model.values = trained.values.data();
  std::vector<double> momenta(model.size());
  for (std::size_t view = 0; view < training.cameras.size(); ++view) {
    const bool stops = view + 1 == training.followed_views() && view + 1 < training.cameras.size();
    const std::span<const std::uint8_t> photo = training.photo(view);
    const ImageSlope slope = [&](std::size_t place, double value) {
      return (value > photo[place] / 255.0 ? 1 : -1) / static_cast<double>(photo.size());
    };
    const Rendering rendering =
        render(model, training.cameras[view], stops ? ImageSlope() : slope, view > 0 ? depth_drift : 0);
    trained.losses.push_back(mean_difference(rendering.image, photo));
    trained.loss_leeways.push_back(drift_of_loss(view) * trained.losses.back() + rendering.order_leeway);
    if (stops) return {trained.losses, trained.loss_leeways, {}, {}};
    const double momentum_share = 1 - std::pow(momentum_decay, view + 1);
    const double variance_share = 1 - std::pow(variance_decay, view + 1);
    tune::parallel_for(model.numbers(), [&](std::size_t number) {
      for (std::size_t i = number * model.gaussians; i < (number + 1) * model.gaussians; ++i) {
        const double gradient = rendering.gradients[i];
        momenta[i] = momentum_decay * momenta[i] + (1 - momentum_decay) * gradient;
        trained.variances[i] =
            variance_decay * trained.variances[i] + (1 - variance_decay) * gradient * gradient;
        const double step =
            momenta[i] / momentum_share / (std::sqrt(trained.variances[i] / variance_share) + adam_epsilon);
        trained.values[i] -= static_cast<float>(learning_rate(static_cast<int>(number)) * step);
      }
    });
  }
  return trained;
}

}  // namespace splat
