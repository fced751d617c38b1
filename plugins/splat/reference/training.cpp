// Training by the reference's gradients.
#include "plugins/splat/reference/training.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "plugins/splat/reference/rendering.hpp"

namespace splat {
namespace {

constexpr std::size_t training_budget = 8'000'000;  // Pixels and Gaussians, over all views.
constexpr std::size_t min_trained = 2;
constexpr std::size_t max_trained = 128;
constexpr std::size_t max_followed = 64;  // Beyond it, rounding has taken two sound trainings apart.

// Two sound trainings drift apart, since each step feeds on the rounding of those before. On a gradient that
// is mere noise, Adam takes a whole step either way.
constexpr double depth_drift = 2 * learning_rate(position_offset);

double relative_loss_tolerance(std::size_t view) {
  constexpr double initial_tolerance = 2e-4;
  constexpr double views_before_growth = 10;
  return initial_tolerance * std::pow(std::max(static_cast<double>(view) / views_before_growth, 1.0), 2);
}

double mean_difference(std::span<const double> image, std::span<const std::uint8_t> photo) {
  double sum = 0;
  for (std::size_t i = 0; i < image.size(); ++i) sum += std::abs(image[i] - photo[i] / 255.0);
  return sum / static_cast<double>(image.size());
}

}  // namespace

std::size_t Training::trained_views() const {
  const std::size_t affordable = training_budget / (cameras.front().pixels() + start.gaussians);
  return std::min(cameras.size(), std::clamp(affordable, min_trained, max_trained));
}

std::size_t Training::followed_views() const {
  return std::min(trained_views(), max_followed);
}

double Training::loss_of(const Model& model, std::size_t view) const {
  return mean_difference(render(model, cameras[view]).image, photo(view));
}

Trained train(const Training& training, std::size_t views) {
  Model model = training.start;
  Trained trained{.values = {model.values, model.values + model.size()},
                  .variances = std::vector<double>(model.size())};
  model.values = trained.values.data();
  std::vector<double> momenta(model.size());
  for (std::size_t view = 0; view < views; ++view) {
    const bool stops = view + 1 == views && views < training.cameras.size();
    const std::span<const std::uint8_t> photo = training.photo(view);
    const LossDerivative loss_derivative = [&](std::size_t index, double value) {
      const double sign = value > photo[index] / 255.0 ? 1 : -1;
      return sign / static_cast<double>(photo.size());
    };
    // Before the first step both trainings have the same depths.
    const double depth_uncertainty = view > 0 && view < max_followed ? depth_drift : 0;
    const Rendering rendering =
        render(model, training.cameras[view], stops ? LossDerivative() : loss_derivative, depth_uncertainty);
    trained.losses.push_back(mean_difference(rendering.image, photo));
    trained.loss_tolerances.push_back(relative_loss_tolerance(view) * trained.losses.back() +
                                      rendering.order_tolerance);
    if (stops) break;
    const double momentum_correction = 1 - std::pow(momentum_decay, view + 1);
    const double variance_correction = 1 - std::pow(variance_decay, view + 1);
    tune::parallel_for(model.parameters(), [&](std::size_t parameter) {
      for (std::size_t i = parameter * model.gaussians; i < (parameter + 1) * model.gaussians; ++i) {
        const double gradient = rendering.gradients[i];
        momenta[i] = momentum_decay * momenta[i] + (1 - momentum_decay) * gradient;
        trained.variances[i] =
            variance_decay * trained.variances[i] + (1 - variance_decay) * gradient * gradient;
        const double step = momenta[i] / momentum_correction /
                            (std::sqrt(trained.variances[i] / variance_correction) + adam_epsilon);
        trained.values[i] -= static_cast<float>(learning_rate(static_cast<int>(parameter)) * step);
      }
    });
  }
  return trained;
}

}  // namespace splat
