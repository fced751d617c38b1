// Judges pictures, gradients and trainings.
#include "plugins/splat/check.hpp"

#include <fmt/core.h>

#include <array>

#include "base/parallel.hpp"
#include "plugins/splat/reference/rendering.hpp"

namespace splat {
namespace {

constexpr std::array<const char*, kinds> kind_names{"position", "scale", "rotation", "opacity", "colour"};
constexpr std::array<const char*, 3> channel_names{"red", "green", "blue"};
constexpr double gradient_limit = 5e-3;
constexpr double change_limit = 0.03;

struct Apart {
  double error = 0;
  double size = 0;
};

// `measure(number)` sums over the Gaussians. Returns the largest share, of any kind, that the error has of
// the size.
template <class Measure>
double require_near(const Model& shape, const char* what, double limit, const Measure& measure) {
  std::vector<Apart> parts(shape.numbers());
  tune::parallel_for(parts.size(),
                     [&](std::size_t number) { parts[number] = measure(static_cast<int>(number)); });
  std::array<Apart, kinds> sums{};
  for (int number = 0; number < shape.numbers(); ++number) {
    sums.at(kind_of(number)).error += parts[number].error;
    sums.at(kind_of(number)).size += parts[number].size;
  }
  // Round Gaussians have no gradient of the rotation but noise.
  sums[kind_of(rotation_at)].size += 0.01 * sums[kind_of(scale_at)].size;
  double worst = 0;
  for (int kind = 0; kind < kinds; ++kind) {
    const double share = sums.at(kind).error / (sums.at(kind).size + 1e-30);
    if (!(share <= limit))
      throw tune::Wrong(fmt::format("the {} of the {} are off by {:.2g} of their size, and may be by {:g}",
                                    what, kind_names.at(kind), share, limit));
    worst = std::max(worst, share);
  }
  return worst;
}

}  // namespace

// The image, its leeway, the gradients and theirs.
std::vector<float> expected_picture(const Model& model, const Camera& camera,
                                    std::span<const float> image_gradient) {
  const ImageSlope slope = [&](std::size_t place, double /*value*/) { return image_gradient[place]; };
  const Rendering rendering = render(model, camera, image_gradient.empty() ? ImageSlope() : slope);
  std::vector<float> all(rendering.image.begin(), rendering.image.end());
  all.reserve(4 * camera.pixels() + rendering.gradients.size() + rendering.gradient_leeway.size());
  for (const auto* part : {&rendering.pixel_leeway, &rendering.gradients, &rendering.gradient_leeway})
    all.insert(all.end(), part->begin(), part->end());
  return all;
}

void check_image(const tune::Stage& stage, const Camera& camera, std::span<const float> image,
                 std::span<const float> expected) {
  const std::size_t pixels = camera.pixels();
  std::array<double, 3> sums{};
  tune::parallel_for(3, [&](std::size_t channel) {
    double sum = 0;
    for (std::size_t pixel = 0, i = channel * pixels; pixel < pixels; ++pixel, ++i) {
      sum += image[i];
      if (std::abs(image[i] - expected[i]) <= expected[3 * pixels + pixel]) continue;
      throw tune::Wrong(fmt::format("{} of pixel ({}, {}): got {:.6g}, expected {:.6g} within {:.2g}",
                                    channel_names.at(channel), pixel % camera.width, pixel / camera.width,
                                    image[i], expected[i], expected[3 * pixels + pixel]));
    }
    sums.at(channel) = sum;
  });
  for (std::size_t channel = 0; channel < 3; ++channel)
    stage.metric(fmt::format("mean_{}", channel_names.at(channel)),
                 sums.at(channel) / static_cast<double>(pixels));
}

void check_gradients(const tune::Stage& stage, const Model& gradients, const Camera& camera,
                     std::span<const float> expected) {
  const float* right = &expected[4 * camera.pixels()];
  stage.metric(
      "gradient_error", require_near(gradients, "gradients", gradient_limit, [&](int number) {
        Apart apart;
        for (int gaussian = 0; gaussian < gradients.gaussians; ++gaussian) {
          const float wanted = right[gradients.place(number, gaussian)];
          const float error = std::abs(gradients(number, gaussian) - wanted);
          // The reference does not follow the faintest light.
          const float leeway = right[gradients.size() + gradients.place(kind_of(number), gaussian)] + 1e-6F;
          if (!(error <= leeway)) {
            throw tune::Wrong(fmt::format(
                "the gradient of Gaussian {}, number {} ({}): got {:.6g}, expected {:.6g} within {:.2g}",
                gaussian, number, kind_names.at(kind_of(number)), gradients(number, gaussian), wanted,
                leeway));
          }
          apart.error += error;
          apart.size += std::abs(wanted);
        }
        return apart;
      }));
}

// Each view's checksum, the followed views' losses, their leeways, and then either the trained model and its
// weights or the loss of the untrained one in the last view.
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
  all.insert(all.end(), trained.loss_leeways.begin(), trained.loss_leeways.end());
  all.insert(all.end(), trained.values.begin(), trained.values.end());
  for (const double variance : trained.variances) all.push_back(std::sqrt(variance));
  if (trained.values.empty()) all.push_back(training.loss_of(training.start, views - 1));
  return all;
}

void check_training(const tune::Stage& stage, const Training& training, const Model& trained,
                    std::span<const double> records, std::span<const double> expected) {
  const std::size_t views = training.cameras.size();
  const std::size_t followed = training.followed_views();
  const auto loss = [&](std::size_t view) { return records[view * record_numbers + loss_at]; };
  for (std::size_t view = 0; view < views; ++view) {
    if (records[view * record_numbers + checksum_at] != expected[view])
      throw tune::Wrong(fmt::format("view {} was trained on other pixels than its photo's", view));
    if (view < followed &&
        !(std::abs(loss(view) - expected[views + view]) <= expected[views + followed + view]))
      throw tune::Wrong(fmt::format("the loss of view {} is {:.6g}, expected {:.6g}", view, loss(view),
                                    expected[views + view]));
  }
  stage.metric("first_loss", loss(0));
  stage.metric("last_loss", loss(views - 1));
  stage.metric("followed_views", static_cast<double>(followed));
  const std::span<const double> rest = expected.subspan(views + 2 * followed);
  if (followed < views) {
    const double reached = training.loss_of(trained, views - 1);
    if (reached < rest[0] && std::abs(reached / loss(views - 1) - 1) < 0.05) return;
    throw tune::Wrong(
        fmt::format("the trained model has a loss of {:.4g} in the last view; training recorded {:.4g}, and "
                    "the untrained model has {:.4g}",
                    reached, loss(views - 1), rest[0]));
  }
  // Adam takes whole steps on gradients that are mere noise, so a number counts by the size of its gradients.
  stage.metric("change_error", require_near(trained, "changes", change_limit, [&](int number) {
                 Apart apart;
                 for (std::size_t i = trained.place(number, 0); i < trained.place(number + 1, 0); ++i) {
                   apart.error += rest[trained.size() + i] * std::abs(trained.values[i] - rest[i]);
                   apart.size += rest[trained.size() + i] * std::abs(training.start.values[i] - rest[i]);
                 }
                 return apart;
               }));
}

}  // namespace splat
