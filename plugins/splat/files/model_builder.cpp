// Skips or refuses unusable Gaussians, and puts the others into a model's layout.
#include "plugins/splat/files/model_builder.hpp"

#include <algorithm>
#include <numbers>

#include "base/text.hpp"

namespace splat {
namespace {

using common::refuse;

constexpr double max_value = 1e9;
constexpr double max_log_scale = 12;
// Files that were once stored as bytes hold infinite logits, and flat Gaussians a scale of 0.
constexpr double endless = 30;

int degree_of(int coefficients) {
  return static_cast<int>(std::lround(std::sqrt(coefficients))) - 1;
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

ModelBuilder::ModelBuilder(std::string name, std::size_t gaussians, int stored, int wanted)
    : name_(std::move(name)), stored_(stored), model_{.shape = {.coefficients = std::min(stored, wanted)}} {
  if (gaussians > max_gaussians)
    refuse(name_, "it has {} Gaussians, past the limit of {}", gaussians, max_gaussians);
  if (stored > wanted)
    note(fmt::format("its harmonics are of degree {}; those above {} are left out", degree_of(stored),
                     degree_of(wanted)));
}

// A file has all of red's higher harmonics, then green's, then blue's.
std::vector<std::string> ModelBuilder::harmonics_names() const {
  std::vector<std::string> names;
  for (int coefficient = 0; coefficient < model_.shape.coefficients - 1; ++coefficient) {
    for (int channel = 0; channel < 3; ++channel)
      names.push_back(fmt::format("f_rest_{}", channel * (stored_ - 1) + coefficient));
  }
  return names;
}

void ModelBuilder::add(std::span<double> numbers) {
  if (!make_usable(numbers)) {
    ++model_.skipped;
    return;
  }
  for (int number = 0; number < std::ssize(numbers); ++number) {
    const double limit = number >= scale_offset && number < rotation_offset ? max_log_scale : max_value;
    if (numbers[number] > limit || numbers[number] < -max_value) {
      std::vector<std::string> names = tune::split(
          "x y z scale_0 scale_1 scale_2 rot_0 rot_1 rot_2 rot_3 opacity f_dc_0 f_dc_1 f_dc_2", ' ');
      std::ranges::move(harmonics_names(), std::back_inserter(names));
      refuse(name_, "{} of vertex {} is {:g}, past the limit of {:g}", names[number],
             model_.shape.gaussians + model_.skipped + 1, numbers[number], limit);
    }
    by_gaussian_.push_back(static_cast<float>(numbers[number]));
  }
  ++model_.shape.gaussians;
}

void ModelBuilder::note(std::string_view text) {
  model_.notes.push_back(fmt::format("{}: {}", name_, text));
}

ModelFile ModelBuilder::finish() {
  if (by_gaussian_.empty()) refuse(name_, "it holds no usable Gaussian");
  if (model_.skipped > 0)
    note(fmt::format("{} Gaussians are skipped as not finite or without a rotation", model_.skipped));
  model_.values.resize(by_gaussian_.size());
  std::size_t from = 0;
  for (int gaussian = 0; gaussian < model_.shape.gaussians; ++gaussian) {
    for (int number = 0; number < parameters(); ++number)
      model_.values[model_.shape.index_of(number, gaussian)] = by_gaussian_[from++];
  }
  return std::move(model_);
}

int stored_coefficients(const common::Ply::Element& element, const std::string& name) {
  const auto rest = std::ranges::count_if(
      element.properties, [](const auto& property) { return property.name.starts_with("f_rest_"); });
  const int coefficients = static_cast<int>(rest) / 3 + 1;
  const int orders = degree_of(coefficients) + 1;
  if (rest != 3 * (orders * orders - 1))
    refuse(name, "its {} f_rest properties fit no degree: degrees 0 to 4 have 0, 9, 24, 45 and 72", rest);
  return coefficients;
}

double coefficient_for(double colour) {
  constexpr double constant_harmonic = std::numbers::inv_sqrtpi / 2;
  return (colour - colour_bias) / constant_harmonic;
}

double logit(double opacity) {
  return std::log(opacity) - std::log1p(-opacity);
}

}  // namespace splat
