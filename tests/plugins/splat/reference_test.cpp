// The splat plugin's reference, against closed forms and finite differences.
#include <algorithm>
#include <cmath>

#include "plugins/splat/cameras.hpp"
#include "plugins/splat/reference/rendering.hpp"
#include "plugins/splat/synthetic.hpp"
#include "tests/support/catch.hpp"

namespace tune::test {
namespace {

splat::Camera small_camera(const splat::Coordinates& position, const splat::Coordinates& target) {
  splat::Viewpoint viewpoint{position, target, {0, -1, 0}, {}};
  viewpoint.intrinsics.width = 21;
  viewpoint.intrinsics.height = 15;
  viewpoint.intrinsics.focal = 20;
  return splat::place_cameras(viewpoint, {}, 1).front();
}

}  // namespace

TEST_CASE("the reference blends round Gaussians as the formula says") {
  // By number: a green one behind, and a red one in front.
  const float full = 0.5F / 0.28209479F;
  const std::vector<float> values{0, 0, 0, 0, 4, 2, 0, -1, 0,     -1,   0,    -1,    1,     3,
                                  0, 1, 0, 0, 0, 2, 9, 0,  -full, full, full, -full, -full, -9};
  const splat::Camera camera = small_camera({0, 0, 0}, {0, 0, 1});
  const std::vector<double> image = splat::render({values.data(), 2, 1}, camera).image;
  for (const int dx : {0, 3}) {
    const double red = 0.5 * std::exp(-dx * dx / (2 * (100 * std::exp(-2) + 0.3)));
    const double green = std::min(0.99, std::exp(-dx * dx / (2 * 25.3)) / (1 + std::exp(-9)));
    const std::size_t pixel = 7 * 21 + 10 + dx;
    CHECK(std::abs(image[pixel] - red) < 1e-6);
    CHECK(std::abs(image[camera.pixels() + pixel] - (1 - red) * green) < 1e-6);
    CHECK(image[2 * camera.pixels() + pixel] < 1e-6);
  }
}

TEST_CASE("the reference's gradients are its picture's finite differences") {
  splat::Model model{nullptr, 12, 16};
  std::vector<float> values = splat::generate_model(model, 0.7, 1);
  model.values = values.data();
  // One reaches the limit of alpha, one has a dark channel, and one lies outside the view's margin.
  values[model.index_of(splat::opacity_offset, 0)] = 7;
  values[model.index_of(splat::colour_offset, 1)] = -3;
  values[model.index_of(0, 2)] = values[model.index_of(2, 2)];
  const splat::Camera camera = small_camera({0.5, -0.4, -0.3}, {0, 0.3, 6});
  const splat::LossDerivative loss_derivative = [](std::size_t index, double /*value*/) {
    return std::sin(static_cast<double>(index * index));
  };
  const auto loss_with = [&](std::size_t index, float value) {
    const float kept = std::exchange(values[index], value);
    const std::vector<double> image = splat::render(model, camera).image;
    values[index] = kept;
    double loss = 0;
    for (std::size_t i = 0; i < image.size(); ++i) loss += loss_derivative(i, 0) * image[i];
    return loss;
  };
  const std::vector<float> gradients = splat::render(model, camera, loss_derivative).gradients;
  CHECK(std::ranges::count_if(gradients, [](float gradient) { return std::abs(gradient) > 1e-4; }) > 600);
  CHECK(gradients[model.index_of(0, 2)] != 0);
  for (std::size_t index = 0; index < values.size(); ++index) {
    INFO("parameter " << index / 12 << " of Gaussian " << index % 12);
    const float low = values[index] - 2e-6F;
    const float high = values[index] + 2e-6F;
    const double difference = (loss_with(index, high) - loss_with(index, low)) / (double{high} - low);
    CHECK(std::abs(gradients[index] - difference) < 1e-8 + 1e-6 * std::abs(difference));
  }
}

}  // namespace tune::test
