// The generated model, and the photos that training aims at.
#include "plugins/splat/synthetic.hpp"

#include "base/parallel.hpp"
#include "plugins/common/random.hpp"

namespace splat {

std::vector<float> generate_model(const Model& shape, double aspect, std::uint64_t seed) {
  constexpr int per_task = 4096;
  // Fewer Gaussians are larger, so that they cover the picture as often as a million do.
  const double least_scale = std::log(0.002 * std::sqrt(1e6 / shape.gaussians));
  std::vector<float> values(shape.size());
  tune::parallel_for(common::ceil_div(shape.gaussians, per_task), [&](std::size_t task) {
    const int first = static_cast<int>(task) * per_task;
    for (int number = 0; number < shape.numbers(); ++number) {
      for (int gaussian = first; gaussian < std::min(shape.gaussians, first + per_task); ++gaussian) {
        const auto draw = [&](int which) {
          return (static_cast<double>(
                      common::splitmix64((seed << 40) + std::uint64_t{64} * gaussian + which) >> 40) +
                  0.5) *
                 0x1p-24;
        };
        const double unit = draw(number);
        double value = 2 * unit - 1;
        if (number < scale_at) {
          value = (2 + 8 * draw(2)) * (number == 2 ? 1 : 0.88 * value * (number == 0 ? 1 : aspect));
        } else if (number < rotation_at) {
          value = least_scale + unit * std::log(10.0);
        } else if (number == opacity_at) {
          value = -std::log(1 / (0.05 + 0.9 * unit) - 1);
        } else if (number >= colour_at) {
          value *= number < colour_at + 3 ? 1.5 : 0.1;
        }
        values[shape.place(number, gaussian)] = static_cast<float>(value);
      }
    }
  });
  return values;
}

std::vector<std::uint8_t> generate_photos(const std::vector<Camera>& cameras) {
  const Camera& first = cameras.front();
  std::vector<std::uint8_t> photos(3 * first.pixels() * cameras.size());
  tune::parallel_for(3 * cameras.size(), [&](std::size_t plane) {
    const auto wave = [&](int pixel, std::size_t periods) {
      const std::size_t view = plane / 3;
      const double phase = 6.0 * static_cast<double>(periods) * pixel / first.width +
                           0.2 * std::sin(static_cast<double>(view));
      return static_cast<std::uint8_t>(64 + 50 * std::sin(phase));
    };
    std::vector<std::uint8_t> across(first.width);
    for (int x = 0; x < first.width; ++x) across[x] = wave(x, 2 + plane % 3);
    for (int y = 0; y < first.height; ++y) {
      std::ranges::transform(across, &photos[(plane * first.height + y) * first.width],
                             [down = wave(y, 5 - plane % 3)](std::uint8_t value) {
                               return static_cast<std::uint8_t>(value + down);
                             });
    }
  });
  return photos;
}

}  // namespace splat
