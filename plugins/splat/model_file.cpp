// Reads a trained model.
#include "plugins/splat/model_file.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "plugins/common/ply.hpp"

namespace splat {
namespace {

using common::refuse;

constexpr std::uintmax_t max_model_bytes = std::uintmax_t{8} << 30;
constexpr double max_value = 1e9;
constexpr double max_log_scale = 12;
// Files that were once stored as bytes hold infinite logits, and flat Gaussians a scale of 0.
constexpr double endless = 30;

int stored_coefficients(const common::Ply& ply, const std::string& name) {
  int rest = 0;
  while (rest <= 3 * max_coefficients && ply.has(fmt::format("f_rest_{}", rest))) ++rest;
  for (const int coefficients : {1, 4, 9, 16}) {
    if (rest == 3 * (coefficients - 1)) return coefficients;
  }
  refuse(name, "its f_rest properties fit no degree: degrees 0 to 3 have 0, 9, 24 or 45");
}

// In the order of a Gaussian's numbers. The file has the higher harmonics by channel.
std::vector<std::string> property_names(int stored, int wanted) {
  std::vector<std::string> names = tune::split_list(
      "x y z scale_0 scale_1 scale_2 rot_0 rot_1 rot_2 rot_3 opacity f_dc_0 f_dc_1 f_dc_2", " ");
  for (int i = 0; i < 3 * (wanted - 1); ++i)
    names.push_back(fmt::format("f_rest_{}", i % 3 * (stored - 1) + i / 3));
  return names;
}

// False for a Gaussian that is to be skipped.
bool make_usable(std::span<double> numbers) {
  numbers[opacity_offset] = std::clamp(numbers[opacity_offset], -endless, endless);
  for (double& scale : numbers.subspan(scale_offset, 3)) scale = std::max(scale, -endless);
  return std::ranges::all_of(numbers, [](double value) { return std::isfinite(value); }) &&
         std::ranges::any_of(numbers.subspan(rotation_offset, 4),
                             [](double value) { return std::abs(value) > 1 / max_value; });
}

}  // namespace

ModelFile parse_model(const common::File& file, int most_coefficients) {
  if (!common::is_ply(file.bytes))
    refuse(file.name, "it is not a PLY file; convert .splat, .spz and .sog models to the standard PLY");
  const common::Ply ply(file);
  if (ply.has("packed_position"))
    refuse(file.name, "it is a compressed PLY; export the model as a standard one");
  if (!ply.has("f_dc_0"))
    refuse(file.name,
           "its vertices have no f_dc_0, so it is a point cloud or a mesh and not a trained splat model");
  if (ply.vertices() > max_gaussians)
    refuse(file.name, "it has {} Gaussians, past the limit of {}", ply.vertices(), max_gaussians);
  const int stored = stored_coefficients(ply, file.name);
  ModelFile model{{nullptr, 0, std::min(stored, most_coefficients)}, {}, 0};
  const std::vector<std::string> names = property_names(stored, model.shape.coefficients);
  std::vector<float> by_gaussian;
  std::vector<double> numbers;
  ply.read(names, [&](std::span<const double> values) {
    numbers.assign(values.begin(), values.end());
    if (!make_usable(numbers)) {
      ++model.skipped;
      return;
    }
    for (int number = 0; number < std::ssize(numbers); ++number) {
      const double limit = number >= scale_offset && number < rotation_offset ? max_log_scale : max_value;
      if (numbers[number] > limit || numbers[number] < -max_value)
        refuse(file.name, "{} of vertex {} is {:g}, past the limit of {:g}", names[number],
               model.shape.gaussians + model.skipped + 1, numbers[number], limit);
      by_gaussian.push_back(static_cast<float>(numbers[number]));
    }
    ++model.shape.gaussians;
  });
  if (by_gaussian.empty()) refuse(file.name, "it holds no usable Gaussian");
  model.values.resize(by_gaussian.size());
  for (int gaussian = 0; gaussian < model.shape.gaussians; ++gaussian) {
    for (int number = 0; number < model.shape.parameters(); ++number)
      model.values[model.shape.index_of(number, gaussian)] = by_gaussian[gaussian * names.size() + number];
  }
  return model;
}

ModelFile read_model(const std::filesystem::path& path, int most_coefficients) {
  return parse_model(common::load_file(path, max_model_bytes), most_coefficients);
}

}  // namespace splat
