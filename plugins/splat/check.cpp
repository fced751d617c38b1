// Judges pictures, gradients and trainings.
#include "plugins/splat/check.hpp"

#include <fmt/core.h>

#include <array>

#include "base/parallel.hpp"
#include "plugins/splat/reference/rendering.hpp"

namespace splat {
namespace {

constexpr std::array<const char*, attribute_count> attribute_names{"position", "scale", "rotation", "opacity",
                                                                   "colour"};
constexpr std::array<const char*, 3> channel_names{"red", "green", "blue"};
constexpr double gradient_limit = 5e-3;
constexpr double change_limit = 0.03;
constexpr double final_loss_limit = 0.05;
// The reference leaves out fragments behind a negligible transmittance.
constexpr float min_gradient_tolerance = 1e-6F;
// Round Gaussians have no gradient of the rotation but noise, so its size counts this share of the scales'
// too.
constexpr double rotation_noise_share = 0.01;

// Sums of absolute errors, and of the absolute values that they are errors of.
struct ErrorSums {
  double error = 0;
  double size = 0;
};

// `measure(parameter)` sums over the Gaussians. Returns the largest share, of any attribute, that the error
// has of the size.
template <class Measure>
double require_near(const Model& shape, const char* what, double limit, const Measure& measure) {
  std::vector<ErrorSums> parts(shape.parameters());
  tune::parallel_for(parts.size(),
                     [&](std::size_t parameter) { parts[parameter] = measure(static_cast<int>(parameter)); });
  std::array<ErrorSums, attribute_count> sums{};
  for (int parameter = 0; parameter < shape.parameters(); ++parameter) {
    sums.at(attribute_of(parameter)).error += parts[parameter].error;
    sums.at(attribute_of(parameter)).size += parts[parameter].size;
  }
  sums[rotation_attribute].size += rotation_noise_share * sums[scale_attribute].size;
  double worst = 0;
  for (int attribute = 0; attribute < attribute_count; ++attribute) {
    const double share = sums.at(attribute).error / (sums.at(attribute).size + 1e-30);
    if (!(share <= limit))
      throw tune::Wrong(fmt::format("the {} of the {} are off by {:.2g} of their size, and may be by {:g}",
                                    what, attribute_names.at(attribute), share, limit));
    worst = std::max(worst, share);
  }
  return worst;
}

}  // namespace

// The layout: the image, each pixel's tolerance, the gradients, and their tolerances.
std::vector<float> expected_picture(const Model& model, const Camera& camera,
                                    std::span<const float> image_gradient) {
  LossDerivative loss_derivative;
  if (!image_gradient.empty())
    loss_derivative = [&](std::size_t index, double /*value*/) { return image_gradient[index]; };
  const Rendering rendering = render(model, camera, loss_derivative);
  std::vector<float> all(rendering.image.begin(), rendering.image.end());
  all.reserve(4 * camera.pixels() + rendering.gradients.size() + rendering.gradient_tolerance.size());
  for (const auto* part : {&rendering.pixel_tolerance, &rendering.gradients, &rendering.gradient_tolerance})
    all.insert(all.end(), part->begin(), part->end());
  return all;
}

void check_image(const tune::Stage& stage, const Camera& camera, std::span<const float> image,
                 std::span<const float> expected) {
  const std::size_t pixels = camera.pixels();
  std::array<double, 3> sums{};
  tune::parallel_for(3, [&](std::size_t channel) {
    double sum = 0;
    for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
      const std::size_t i = channel * pixels + pixel;
      const float tolerance = expected[3 * pixels + pixel];
      sum += image[i];
      if (std::abs(image[i] - expected[i]) <= tolerance) continue;
      throw tune::Wrong(fmt::format("{} of pixel ({}, {}): got {:.6g}, expected {:.6g} within {:.2g}",
                                    channel_names.at(channel), pixel % camera.width, pixel / camera.width,
                                    image[i], expected[i], tolerance));
    }
    sums.at(channel) = sum;
  });
  for (std::size_t channel = 0; channel < 3; ++channel)
    stage.metric(fmt::format("mean_{}", channel_names.at(channel)),
                 sums.at(channel) / static_cast<double>(pixels));
}

void check_gradients(const tune::Stage& stage, const Model& gradients, const Camera& camera,
                     std::span<const float> expected) {
  const float* reference = &expected[4 * camera.pixels()];
  const float* tolerances = reference + gradients.size();
  const auto measure = [&](int parameter) {
    ErrorSums sums;
    for (int gaussian = 0; gaussian < gradients.gaussians; ++gaussian) {
      const float wanted = reference[gradients.index_of(parameter, gaussian)];
      const float error = std::abs(gradients(parameter, gaussian) - wanted);
      const float tolerance =
          tolerances[gradients.index_of(attribute_of(parameter), gaussian)] + min_gradient_tolerance;
      if (!(error <= tolerance)) {
        throw tune::Wrong(fmt::format(
            "the gradient of Gaussian {}, parameter {} ({}): got {:.6g}, expected {:.6g} within {:.2g}",
            gaussian, parameter, attribute_names.at(attribute_of(parameter)), gradients(parameter, gaussian),
            wanted, tolerance));
      }
      sums.error += error;
      sums.size += std::abs(wanted);
    }
    return sums;
  };
  stage.metric("gradient_error", require_near(gradients, "gradients", gradient_limit, measure));
}

// The layout: each view's checksum, the followed views' losses, their tolerances, and then either the trained
// model and its weights or the loss of the untrained one in the last view.
std::vector<double> expected_training(const Training& training) {
  const std::size_t views = training.cameras.size();
  std::vector<double> all(views);
  tune::parallel_for(views, [&](std::size_t view) {
    const std::span<const std::uint8_t> photo = training.photo(view);
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < photo.size(); ++i) sum += checksum_term(i, photo[i]);
    all[view] = static_cast<double>(sum);
  });
  const Trained trained = train(training);
  all.insert(all.end(), trained.losses.begin(), trained.losses.end());
  all.insert(all.end(), trained.loss_tolerances.begin(), trained.loss_tolerances.end());
  all.insert(all.end(), trained.values.begin(), trained.values.end());
  for (const double variance : trained.variances) all.push_back(std::sqrt(variance));
  if (trained.values.empty()) all.push_back(training.loss_of(training.start, views - 1));
  return all;
}

void check_training(const tune::Stage& stage, const Training& training, const Model& trained,
                    std::span<const double> records, std::span<const double> expected) {
  const std::size_t views = training.cameras.size();
  const std::size_t followed = training.followed_views();
  const auto loss = [&](std::size_t view) { return records[view * record_size + loss_offset]; };
  const std::span<const double> losses = expected.subspan(views, followed);
  const std::span<const double> loss_tolerances = expected.subspan(views + followed, followed);
  for (std::size_t view = 0; view < views; ++view) {
    if (records[view * record_size + checksum_offset] != expected[view])
      throw tune::Wrong(fmt::format("view {} was trained on other pixels than its photo's", view));
    if (view < followed && !(std::abs(loss(view) - losses[view]) <= loss_tolerances[view]))
      throw tune::Wrong(
          fmt::format("the loss of view {} is {:.6g}, expected {:.6g}", view, loss(view), losses[view]));
  }
  stage.metric("first_loss", loss(0));
  stage.metric("last_loss", loss(views - 1));
  stage.metric("followed_views", static_cast<double>(followed));
  const std::span<const double> rest = expected.subspan(views + 2 * followed);
  if (followed < views) {
    const double reached = training.loss_of(trained, views - 1);
    const double untrained = rest[0];
    if (reached < untrained && std::abs(reached / loss(views - 1) - 1) < final_loss_limit) return;
    throw tune::Wrong(
        fmt::format("the trained model has a loss of {:.4g} in the last view; training recorded {:.4g}, and "
                    "the untrained model has {:.4g}",
                    reached, loss(views - 1), untrained));
  }
  // Adam takes whole steps on gradients that are mere noise, so a parameter counts by the size of its
  // gradients.
  const std::span<const double> values = rest.first(trained.size());
  const std::span<const double> weights = rest.subspan(trained.size());
  const auto measure = [&](int parameter) {
    ErrorSums sums;
    for (std::size_t i = trained.index_of(parameter, 0); i < trained.index_of(parameter + 1, 0); ++i) {
      sums.error += weights[i] * std::abs(trained.values[i] - values[i]);
      sums.size += weights[i] * std::abs(training.start.values[i] - values[i]);
    }
    return sums;
  };
  stage.metric("change_error", require_near(trained, "changes", change_limit, measure));
}

}  // namespace splat
