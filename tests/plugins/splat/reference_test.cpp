// The splat plugin's reference, against closed forms and finite differences.
#include <algorithm>
#include <cmath>

#include "plugins/splat/cameras.hpp"
#include "plugins/splat/reference/rendering.hpp"
#include "plugins/splat/synthetic.hpp"
#include "tests/support/catch.hpp"

namespace tune::test {
namespace {

splat::Camera small_camera(const splat::Place& position, const splat::Place& target) {
  splat::Viewpoint viewpoint{position, target, {0, -1, 0}, {}};
  viewpoint.lens.width = 21;
  viewpoint.lens.height = 15;
  viewpoint.lens.focal = 20;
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
  values[model.place(splat::opacity_at, 0)] = 7;
  values[model.place(splat::colour_at, 1)] = -3;
  values[model.place(0, 2)] = values[model.place(2, 2)];
  const splat::Camera camera = small_camera({0.5, -0.4, -0.3}, {0, 0.3, 6});
  const splat::ImageSlope slope = [](std::size_t place, double /*value*/) {
    return std::sin(static_cast<double>(place * place));
  };
  const auto loss_with = [&](std::size_t place, float value) {
    const float kept = std::exchange(values[place], value);
    const std::vector<double> image = splat::render(model, camera).image;
    values[place] = kept;
    double loss = 0;
    for (std::size_t i = 0; i < image.size(); ++i) loss += slope(i, 0) * image[i];
    return loss;
  };
  const std::vector<float> gradients = splat::render(model, camera, slope).gradients;
  CHECK(std::ranges::count_if(gradients, [](float gradient) { return std::abs(gradient) > 1e-4; }) > 600);
  CHECK(gradients[model.place(0, 2)] != 0);
  for (std::size_t place = 0; place < values.size(); ++place) {
    INFO("number " << place / 12 << " of Gaussian " << place % 12);
    const float low = values[place] - 2e-6F;
    const float high = values[place] + 2e-6F;
    const double difference = (loss_with(place, high) - loss_with(place, low)) / (double{high} - low);
    CHECK(std::abs(gradients[place] - difference) < 1e-8 + 1e-6 * std::abs(difference));
  }
}

}  // namespace tune::test
