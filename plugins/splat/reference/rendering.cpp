// Lists each pixel's fragments, blends them front to back, and differentiates back to front.
//
// Beside each value it carries a first-order bound on the error of single precision. Where rounding could put
// a fragment on either side of a threshold, the bound counts that fragment in full.
//
// A gradient is a sum over pixels, and so is its error. If the signs of the loss's derivative are random, the
// gradient grows only as the root of the number of pixels, and a sum of bounds would soon exceed it. But the
// errors then have random signs too, so the root of the sum of their squared bounds takes its place.
#include "plugins/splat/reference/rendering.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <span>

#include "base/parallel.hpp"
#include "plugins/splat/reference/footprint.hpp"

namespace splat {
namespace {

constexpr int band_rows = 8;  // For one task.
constexpr int gaussians_per_task = 2048;
constexpr double negligible_transmittance = 1e-9;

// The error model of single precision: relative errors, each of the quantity that it names unless noted.
constexpr double centre_rounding = 2e-7;  // Of the coordinates that a splat's centre is computed from.
constexpr double offset_rounding = 1e-6;  // Of a pixel's offset from that centre.
constexpr double alpha_rounding = 3e-5;
constexpr double depth_rounding = 5e-7;
constexpr double blend_rounding = 1e-5;   // In a pixel's colour, of its brightest fragment.
constexpr double behind_rounding = 2e-6;  // In the colour behind a fragment, of the same.
constexpr double gradient_rounding = 1e-4;

constexpr double min_pixel_tolerance = 1e-6;

// Fragments are listed a little beyond min_alpha, by this much in ln(alpha), since rounding may draw them.
constexpr double cutoff_margin = 0.1;
// A variant may stop at a transmittance of up to this times min_transmittance.
constexpr double early_stop_margin = 1.1;
// Where a gradient cancels to nearly 0, this share of the tolerance of its terms remains.
constexpr double cancellation_share = 0.01;
// Variants mix the parameters of an attribute, so each gets this share of the largest tolerance among them.
constexpr double mixing_share = 0.03;
// A variant that leaves a fragment out reaches the bound for it, so a gradient's tolerance is this much
// wider.
constexpr double gradient_margin = 1.25;

// By Hoeffding's inequality, a sum with random signs exceeds this many times the root of its terms' squares
// less than once in 10^10.
constexpr double random_sum_factor = 7;

struct ProjectedGaussian {
  Footprint footprint{};
  double position_error = 0;  // How far rounding may move it, in pixels.
  double cutoff = 0;          // Where the Gaussian's exponent is below -cutoff, it is surely too faint.
  float depth = 0;
  int top = 0;  // Its rows, from `top` to before `bottom`.
  int bottom = 0;
};

// A Gaussian on a pixel.
struct Fragment {
  int member = 0;                  // Its Gaussian's index in the band.
  double alpha = 0;                // 0 if it is just too faint to be drawn.
  double transmittance = 0;        // In front of it.
  double raw_alpha = 0;            // Before the threshold and the clamp.
  double uncertainty = 0;          // The share of `raw_alpha` by which rounding may change alpha.
  double transmittance_error = 0;  // The same for `transmittance`.
};

struct FootprintGradient {
  Footprint value{};
  Footprint tolerance{};  // The sum of the pixels' bounds.
  Footprint squares{};    // And of their squares.

  void add(std::size_t k, double term, double bound) {
    value[k] += term;
    tolerance[k] += bound;
    squares[k] += bound * bound;
  }
};

// The loss's derivatives by the pixels.
struct DerivativeSums {
  double values = 0;
  double magnitudes = 0;
};

// For two Gaussians, the sum over the image of what changes if they change places.
using Swaps = std::map<std::pair<int, int>, double>;

struct Band {
  std::vector<FootprintGradient> sums;  // By member.
  Swaps swaps;                          // Of members.
  DerivativeSums derivatives;
};

template <class Body>
void for_each_gaussian(const Model& model, const Body& body) {
  tune::parallel_for(common::ceil_div(model.gaussians, gaussians_per_task), [&](std::size_t task) {
    const int first = static_cast<int>(task) * gaussians_per_task;
    for (int gaussian = first; gaussian < std::min(model.gaussians, first + gaussians_per_task); ++gaussian)
      body(gaussian);
  });
}

int first_pixel_from(double coordinate, int side) {
  return static_cast<int>(std::ceil(std::clamp<double>(coordinate, 0, side)));
}

ProjectedGaussian project_with_bounds(const Model& model, const Camera& camera, int gaussian) {
  ProjectedGaussian projected;
  projected.depth = camera.depth_of(model, gaussian);
  if (projected.depth <= camera.near) return projected;
  projected.footprint = footprint_of(model, camera, gaussian);
  const auto& [x, y, xx, xy, yy, opacity, red, green, blue] = projected.footprint;
  const double off_centre = std::hypot(x - camera.width / 2.0, y - camera.height / 2.0);
  projected.position_error =
      centre_rounding * (camera.focal + camera.width + off_centre * (2 + off_centre / camera.focal));
  projected.cutoff = std::log(opacity / min_alpha) + cutoff_margin;
  const double half = std::sqrt(2 * projected.cutoff * xx / (xx * yy - xy * xy));
  if (!(half >= 0)) return projected;
  projected.top = first_pixel_from(y - half, camera.height);
  projected.bottom = first_pixel_from(y + half, camera.height);
  return projected;
}

// Appends the Gaussian to the lists of a row's pixels.
void add_fragments(const ProjectedGaussian& projected, int member, int row, Hidden hidden,
                   std::span<std::vector<Fragment>> pixels) {
  if (row < projected.top || row >= projected.bottom) return;
  const auto& [x, y, xx, xy, yy, opacity, red, green, blue] = projected.footprint;
  const double dy = row - y;
  const double half =
      std::sqrt(std::max(0.0, xy * dy * xy * dy - xx * (yy * dy * dy - 2 * projected.cutoff))) / xx;
  const auto width = static_cast<int>(pixels.size());
  const int end = first_pixel_from(x - xy * dy / xx + half, width);
  for (int column = first_pixel_from(x - xy * dy / xx - half, width); column < end; ++column) {
    std::vector<Fragment>& fragments = pixels[column];
    double transmittance = 1;
    if (!fragments.empty()) transmittance = fragments.back().transmittance * (1 - fragments.back().alpha);
    if (hidden == Hidden::skipped && transmittance < negligible_transmittance) continue;
    const double dx = column - x;
    const double raw_alpha = opacity * std::exp(-(xx * dx * dx + yy * dy * dy) / 2 - xy * dx * dy);
    const double steepness = std::abs(xx * dx + xy * dy) + std::abs(xy * dx + yy * dy);
    const double offset_error = projected.position_error + offset_rounding * (std::abs(dx) + std::abs(dy));
    const double uncertainty = alpha_rounding + steepness * offset_error;
    const bool borderline = std::abs(raw_alpha - min_alpha) <= uncertainty * raw_alpha;
    const bool too_faint = raw_alpha < min_alpha;
    if (too_faint && !borderline) continue;
    Fragment fragment{
        .member = member, .transmittance = transmittance, .raw_alpha = raw_alpha, .uncertainty = uncertainty};
    if (!fragments.empty()) {
      const Fragment& front = fragments.back();
      fragment.transmittance_error =
          front.transmittance_error + front.raw_alpha * front.uncertainty / (1 - front.alpha);
    }
    if (!too_faint) fragment.alpha = std::min<double>(raw_alpha, max_alpha);
    if (borderline) fragment.uncertainty += 1;
    fragments.push_back(fragment);
  }
}

struct BlendedPixel {
  std::array<double, 3> colour{};
  double brightest = 0;
  double uncertainty = 0;  // As a share of the brightest.
};

bool past_early_stop(const Fragment& fragment) {
  return fragment.transmittance < early_stop_margin * min_transmittance;
}

BlendedPixel blend_fragments(std::span<const Fragment> fragments,
                             std::span<const ProjectedGaussian> members) {
  BlendedPixel pixel;
  for (const Fragment& fragment : fragments) {
    for (std::size_t channel = 0; channel < 3; ++channel) {
      const double channel_value = members[fragment.member].footprint[footprint_colour + channel];
      pixel.colour[channel] += fragment.transmittance * fragment.alpha * channel_value;
      pixel.brightest = std::max(pixel.brightest, channel_value);
    }
    pixel.uncertainty += fragment.transmittance * fragment.raw_alpha * fragment.uncertainty;
    if (past_early_stop(fragment)) pixel.uncertainty += fragment.transmittance * fragment.alpha;
  }
  pixel.uncertainty += blend_rounding;
  return pixel;
}

// Adds one pixel's part to the gradients of its fragments' footprints. `d_pixel` is the loss's derivative by
// its colour.
void differentiate_fragments(std::span<const Fragment> fragments, std::span<const ProjectedGaussian> members,
                             const BlendedPixel& pixel, const std::array<double, 3>& d_pixel, int column,
                             int row, std::span<FootprintGradient> sums) {
  const double max_d_colour =
      pixel.brightest * (std::abs(d_pixel[0]) + std::abs(d_pixel[1]) + std::abs(d_pixel[2]));
  double behind = 0;  // d_pixel times the colour that shows through a fragment.
  // A bound on the error of what the fragments behind one add to the pixel, times d_pixel.
  double behind_error = behind_rounding * max_d_colour;
  for (std::size_t remaining = fragments.size(); remaining > 0; --remaining) {
    const Fragment& fragment = fragments[remaining - 1];
    const ProjectedGaussian& projected = members[fragment.member];
    const auto& [x, y, xx, xy, yy, opacity, red, green, blue] = projected.footprint;
    FootprintGradient& sum = sums[fragment.member];
    const double own = d_pixel[0] * red + d_pixel[1] * green + d_pixel[2] * blue;
    const bool unclamped = fragment.alpha == fragment.raw_alpha;
    const double unclamped_d_alpha = fragment.transmittance * (own - behind);
    const double d_alpha = unclamped ? unclamped_d_alpha : 0;
    behind += fragment.alpha * (own - behind);

    const bool may_be_skipped = past_early_stop(fragment);
    const bool may_be_clamped =
        std::abs(fragment.raw_alpha - max_alpha) <= fragment.uncertainty * fragment.raw_alpha;
    const double uncertainty =
        (may_be_skipped || may_be_clamped ? 1 : 0) + fragment.uncertainty + fragment.transmittance_error;
    const double tolerance = std::abs(unclamped_d_alpha) * uncertainty +
                             fragment.transmittance * max_d_colour * gradient_rounding +
                             behind_error / (1 - fragment.alpha);
    behind_error += fragment.transmittance * fragment.raw_alpha * fragment.uncertainty * max_d_colour;
    if (may_be_skipped) behind_error += fragment.transmittance * fragment.alpha * std::abs(own);
    const double dx = column - x;
    const double dy = row - y;
    const double d_alpha_times_shift = std::abs(d_alpha) * projected.position_error;
    const std::array<double, footprint_colour> log_alpha_by{
        xx * dx + xy * dy, xy * dx + yy * dy, -dx * dx / 2, -dx * dy, -dy * dy / 2, 1 / opacity};
    for (std::size_t k = 0; k < footprint_colour; ++k) {
      // How much this derivative changes if the centre moves by a pixel.
      double sensitivity_to_shift = 0;
      if (k < footprint_conic) {
        sensitivity_to_shift = xx + yy;
      } else if (k < footprint_opacity) {
        sensitivity_to_shift = std::abs(dx) + std::abs(dy);
      }
      sum.add(k, fragment.raw_alpha * log_alpha_by[k] * d_alpha,
              fragment.raw_alpha *
                  (std::abs(log_alpha_by[k]) * tolerance + sensitivity_to_shift * d_alpha_times_shift));
    }
    for (std::size_t channel = 0; channel < 3; ++channel) {
      const double weighted = fragment.transmittance * d_pixel[channel];
      sum.add(footprint_colour + channel, fragment.alpha * weighted,
              fragment.raw_alpha * std::abs(weighted) * (uncertainty + gradient_rounding));
    }
  }
}

// Adds what this pixel changes by if neighbouring fragments of nearly equal depth change places.
void add_swaps(std::span<const Fragment> fragments, std::span<const ProjectedGaussian> members,
               double depth_uncertainty, Swaps& swaps) {
  for (std::size_t i = 1; i < fragments.size(); ++i) {
    if (past_early_stop(fragments[i])) break;
    const ProjectedGaussian& front = members[fragments[i - 1].member];
    const ProjectedGaussian& back = members[fragments[i].member];
    if (back.depth - front.depth > depth_uncertainty + depth_rounding * back.depth) continue;
    double& change = swaps[{fragments[i - 1].member, fragments[i].member}];
    for (int k = footprint_colour; k < footprint_size; ++k)
      change += fragments[i - 1].transmittance * fragments[i - 1].alpha * fragments[i].alpha *
                std::abs(front.footprint[k] - back.footprint[k]);
  }
}

Band draw_band(const Camera& camera, int top, std::span<const ProjectedGaussian> members,
               const LossDerivative& loss_derivative, double depth_uncertainty, Hidden hidden,
               Rendering& result) {
  Band band;
  if (loss_derivative) band.sums.resize(members.size());
  std::vector<std::vector<Fragment>> pixels(camera.width);
  for (int row = top; row < std::min(camera.height, top + band_rows); ++row) {
    for (int member = 0; member < std::ssize(members); ++member)
      add_fragments(members[member], member, row, hidden, pixels);
    for (int column = 0; column < camera.width; ++column) {
      const BlendedPixel pixel = blend_fragments(pixels[column], members);
      const std::size_t index = static_cast<std::size_t>(row) * camera.width + column;
      result.pixel_tolerance[index] =
          static_cast<float>(pixel.uncertainty * pixel.brightest + min_pixel_tolerance);
      std::array<double, 3> d_pixel{};
      for (std::size_t channel = 0; channel < 3; ++channel) {
        result.image[channel * camera.pixels() + index] = pixel.colour[channel];
        if (loss_derivative)
          d_pixel[channel] = loss_derivative(channel * camera.pixels() + index, pixel.colour[channel]);
        band.derivatives.values += d_pixel[channel];
        band.derivatives.magnitudes += std::abs(d_pixel[channel]);
      }
      if (loss_derivative)
        differentiate_fragments(pixels[column], members, pixel, d_pixel, column, row, band.sums);
      if (depth_uncertainty > 0) add_swaps(pixels[column], members, depth_uncertainty, band.swaps);
      pixels[column].clear();
    }
  }
  return band;
}

// `sign_bias` is from 0, if the loss's derivative has either sign equally often, to 1.
void allow_for_random_signs(FootprintGradient& sums, double sign_bias) {
  for (int k = 0; k < footprint_size; ++k) {
    const double if_random = random_sum_factor * std::sqrt(sums.squares[k]);
    sums.tolerance[k] = std::min(sums.tolerance[k], if_random + sign_bias * sums.tolerance[k]);
  }
}

// The chain rule, from the footprint to the Gaussian's parameters.
void backpropagate(const Model& model, const Camera& camera, int gaussian, const FootprintGradient& sums,
                   Rendering& result) {
  if (sums.tolerance == Footprint{}) return;
  const FootprintJacobian jacobian = footprint_jacobian(model, camera, gaussian);
  std::array<double, tolerance_rows> tolerances{};
  std::array<double, attribute_count> largest{};
  for (int parameter = 0; parameter < model.parameters(); ++parameter) {
    double value = 0;
    double tolerance = 0;
    const auto add = [&](int from, double derivative) {
      value += derivative * sums.value[from];
      tolerance += std::abs(derivative) * sums.tolerance[from];
    };
    if (parameter < colour_offset) {
      for (int from = 0; from < footprint_size; ++from) add(from, jacobian.by_geometry[parameter][from]);
    } else {
      const int channel = (parameter - colour_offset) % 3;
      const int coefficient = (parameter - colour_offset) / 3;
      if (!jacobian.channel_clamped[channel])
        add(footprint_colour + channel, jacobian.harmonics[coefficient]);
    }
    result.gradients[model.index_of(parameter, gaussian)] = static_cast<float>(value);
    tolerances[tolerance_row_of(parameter)] = std::max(tolerances[tolerance_row_of(parameter)], tolerance);
    largest[attribute_of(parameter)] = std::max(largest[attribute_of(parameter)], tolerance);
  }
  for (int row = 0; row < tolerance_rows; ++row) {
    const Attribute attribute = attribute_of(row);
    double tolerance = gradient_margin * tolerances[row] + mixing_share * largest[attribute];
    // These two cancel: the rotation's for a round Gaussian, and the logit's for an opaque one.
    if (attribute == rotation_attribute) tolerance += cancellation_share * largest[scale_attribute];
    if (attribute == opacity_attribute) tolerance += cancellation_share * sums.tolerance[footprint_opacity];
    if (jacobian.at_clamp_boundary) tolerance = INFINITY;
    result.gradient_tolerance[model.index_of(row, gaussian)] = static_cast<float>(tolerance);
  }
}

}  // namespace

Rendering render(const Model& model, const Camera& camera, const LossDerivative& loss_derivative,
                 double depth_uncertainty, Hidden hidden) {
  std::vector<ProjectedGaussian> projected(model.gaussians);
  for_each_gaussian(
      model, [&](int gaussian) { projected[gaussian] = project_with_bounds(model, camera, gaussian); });
  std::vector<std::vector<std::pair<float, int>>> bands(common::ceil_div(camera.height, band_rows));
  for (int gaussian = 0; gaussian < model.gaussians; ++gaussian) {
    const ProjectedGaussian& one = projected[gaussian];
    if (one.top >= one.bottom) continue;
    for (int band = one.top / band_rows; band * band_rows < one.bottom; ++band)
      bands[band].emplace_back(one.depth, gaussian);
  }
  Rendering result{.image = std::vector<double>(3 * camera.pixels()),
                   .pixel_tolerance = std::vector<float>(camera.pixels())};
  std::vector<FootprintGradient> sums;
  if (loss_derivative) sums.resize(model.gaussians);
  Swaps swaps;
  DerivativeSums derivatives;
  std::mutex merge_mutex;
  tune::parallel_for(bands.size(), [&](std::size_t band) {
    std::ranges::sort(bands[band]);
    std::vector<ProjectedGaussian> members;
    for (const auto& [depth, gaussian] : bands[band]) members.push_back(projected[gaussian]);
    const auto [parts, swapped, band_derivatives] =
        draw_band(camera, static_cast<int>(band) * band_rows, members, loss_derivative, depth_uncertainty,
                  hidden, result);
    const std::lock_guard lock(merge_mutex);
    derivatives.values += band_derivatives.values;
    derivatives.magnitudes += band_derivatives.magnitudes;
    for (const auto& [pair, change] : swapped)
      swaps[{bands[band][pair.first].second, bands[band][pair.second].second}] += change;
    for (std::size_t member = 0; member < parts.size(); ++member) {
      FootprintGradient& sum = sums[bands[band][member].second];
      for (int k = 0; k < footprint_size; ++k) {
        sum.value[k] += parts[member].value[k];
        sum.tolerance[k] += parts[member].tolerance[k];
        sum.squares[k] += parts[member].squares[k];
      }
    }
  });
  // Swaps are independent, so that many small ones mostly cancel.
  for (const auto& [pair, change] : swaps)
    result.order_tolerance =
        std::hypot(result.order_tolerance, change / static_cast<double>(result.image.size()));
  if (!loss_derivative) return result;
  result.gradients.resize(model.size());
  result.gradient_tolerance.resize(model.index_of(tolerance_rows, 0));
  const double sign_bias =
      derivatives.magnitudes > 0 ? std::abs(derivatives.values) / derivatives.magnitudes : 0;
  for_each_gaussian(model, [&](int gaussian) {
    allow_for_random_signs(sums[gaussian], sign_bias);
    backpropagate(model, camera, gaussian, sums[gaussian], result);
  });
  return result;
}

}  // namespace splat
