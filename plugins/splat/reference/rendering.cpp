// Lists what lies on each pixel, blends that front to back, and differentiates back to front.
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
constexpr double no_light = 1e-9;

struct Seen {
  Footprint footprint{};
  double shift = 0;  // How far rounding may move it, in pixels.
  double reach = 0;  // The exponent past which it is surely too faint.
  float depth = 0;
  int top = 0;
  int bottom = 0;
};

// A Gaussian on a pixel.
struct Hit {
  int member = 0;    // Of the band.
  double alpha = 0;  // 0 if it is only nearly drawn.
  double light = 0;  // What reaches it.
  double plain = 0;  // Alpha before its limits.
  double doubt = 0;  // The share of `plain` by which rounding may change alpha.
};

struct Slopes {
  Footprint value{};
  Footprint leeway{};
};

// For two Gaussians, the sum over the image of what changes if they change places.
using Swaps = std::map<std::pair<int, int>, double>;

struct Band {
  std::vector<Slopes> sums;  // By member.
  Swaps swaps;               // Of members.
};

template <class Body>
void for_each_gaussian(const Model& model, const Body& body) {
  tune::parallel_for(common::ceil_div(model.gaussians, gaussians_per_task), [&](std::size_t task) {
    const int first = static_cast<int>(task) * gaussians_per_task;
    for (int gaussian = first; gaussian < std::min(model.gaussians, first + gaussians_per_task); ++gaussian)
      body(gaussian);
  });
}

int pixel_from(double place, int side) {
  return static_cast<int>(std::ceil(std::clamp<double>(place, 0, side)));
}

Seen look_at(const Model& model, const Camera& camera, int gaussian) {
  Seen seen;
  seen.depth = camera.depth_of(model, gaussian);
  if (seen.depth <= camera.near) return seen;
  seen.footprint = footprint_of(model, camera, gaussian);
  const auto& [x, y, xx, xy, yy, opacity, red, green, blue] = seen.footprint;
  const double off_centre = std::hypot(x - camera.width / 2.0, y - camera.height / 2.0);
  seen.shift = 2e-7 * (camera.focal + camera.width + off_centre * (2 + off_centre / camera.focal));
  seen.reach = std::log(opacity / least_alpha) + 0.1;
  const double half = std::sqrt(2 * seen.reach * xx / (xx * yy - xy * xy));
  if (!(half >= 0)) return seen;
  seen.top = pixel_from(y - half, camera.height);
  seen.bottom = pixel_from(y + half, camera.height);
  return seen;
}

// Appends the Gaussian to the lists of a row's pixels.
void add_hits(const Seen& seen, int member, int row, std::span<std::vector<Hit>> pixels) {
  if (row < seen.top || row >= seen.bottom) return;
  const auto& [x, y, xx, xy, yy, opacity, red, green, blue] = seen.footprint;
  const double dy = row - y;
  const double half = std::sqrt(std::max(0.0, xy * dy * xy * dy - xx * (yy * dy * dy - 2 * seen.reach))) / xx;
  const auto width = static_cast<int>(pixels.size());
  const int end = pixel_from(x - xy * dy / xx + half, width);
  for (int column = pixel_from(x - xy * dy / xx - half, width); column < end; ++column) {
    std::vector<Hit>& hits = pixels[column];
    const double light = hits.empty() ? 1 : hits.back().light * (1 - hits.back().alpha);
    if (light < no_light) continue;
    const double dx = column - x;
    const double plain = opacity * std::exp(-(xx * dx * dx + yy * dy * dy) / 2 - xy * dx * dy);
    const double steepness = std::abs(xx * dx + xy * dy) + std::abs(xy * dx + yy * dy);
    const double doubt = 3e-5 + steepness * (seen.shift + 1e-6 * (std::abs(dx) + std::abs(dy)));
    const bool borderline = std::abs(plain - least_alpha) <= doubt * plain;
    if (plain < least_alpha && !borderline) continue;
    hits.push_back({member, plain < least_alpha ? 0 : std::min<double>(plain, most_alpha), light, plain,
                    borderline ? 1 + doubt : doubt});
  }
}

struct Blended {
  std::array<double, 3> colour{};
  double brightest = 0;
  double doubt = 0;    // As a share of the brightest.
  double dimmed = 0;   // The part of that which a pixel that stops early leaves out.
  double shading = 0;  // The share by which rounding may change the light that reaches any hit.
};

bool may_be_left_out(const Hit& hit) {
  return hit.light < 1.1 * least_light;
}

Blended blend_hits(std::span<const Hit> hits, std::span<const Seen> members) {
  Blended pixel;
  for (const Hit& hit : hits) {
    for (std::size_t channel = 0; channel < 3; ++channel) {
      const double shade = members[hit.member].footprint[shade_at + channel];
      pixel.colour[channel] += hit.light * hit.alpha * shade;
      pixel.brightest = std::max(pixel.brightest, shade);
    }
    pixel.doubt += hit.light * hit.plain * hit.doubt;
    if (may_be_left_out(hit)) {
      pixel.dimmed += hit.light * hit.alpha;
    } else {
      pixel.shading += hit.plain * hit.doubt / (1 - hit.alpha);
    }
  }
  pixel.doubt += pixel.dimmed + 1e-5;
  return pixel;
}

void differentiate_hits(std::span<const Hit> hits, std::span<const Seen> members, const Blended& pixel,
                        const std::array<double, 3>& slope, int column, int row, std::span<Slopes> sums) {
  const double steepest = pixel.brightest * (std::abs(slope[0]) + std::abs(slope[1]) + std::abs(slope[2]));
  double behind = 0;  // The slope times the colour that shows through a hit.
  for (std::size_t i = hits.size(); i-- > 0;) {
    const Hit& hit = hits[i];
    const Seen& seen = members[hit.member];
    const auto& [x, y, xx, xy, yy, opacity, red, green, blue] = seen.footprint;
    Slopes& sum = sums[hit.member];
    const double own = slope[0] * red + slope[1] * green + slope[2] * blue;
    const double by_alpha = hit.alpha == hit.plain ? hit.light * (own - behind) : 0;
    behind += hit.alpha * (own - behind);

    const bool either_way = may_be_left_out(hit) || std::abs(hit.plain - most_alpha) <= hit.doubt * hit.plain;
    const double doubt = (either_way ? 1 : 1e-4) + hit.doubt + pixel.shading;
    const double leeway = steepest * (hit.light * doubt + (pixel.dimmed + 2e-6) / (1 - hit.alpha));
    const double dx = column - x;
    const double dy = row - y;
    const double moved = std::abs(by_alpha) * seen.shift;
    const std::array<double, shade_at> by_log_alpha{xx * dx + xy * dy, xy * dx + yy * dy, -dx * dx / 2,
                                                    -dx * dy,          -dy * dy / 2,      1 / opacity};
    for (std::size_t k = 0; k < shade_at; ++k) {
      const double through_shift = k < conic_at ? xx + yy : k < peak_at ? std::abs(dx) + std::abs(dy) : 0;
      sum.value[k] += hit.plain * by_log_alpha[k] * by_alpha;
      sum.leeway[k] += hit.plain * (std::abs(by_log_alpha[k]) * leeway + through_shift * moved);
    }
    for (std::size_t channel = 0; channel < 3; ++channel) {
      sum.value[shade_at + channel] += hit.light * hit.alpha * slope[channel];
      sum.leeway[shade_at + channel] += hit.light * hit.plain * std::abs(slope[channel]) * doubt;
    }
  }
}

void add_swaps(std::span<const Hit> hits, std::span<const Seen> members, double depth_doubt, Swaps& swaps) {
  for (std::size_t i = 1; i < hits.size() && !may_be_left_out(hits[i]); ++i) {
    const Seen& front = members[hits[i - 1].member];
    const Seen& back = members[hits[i].member];
    if (back.depth - front.depth > depth_doubt + 5e-7 * back.depth) continue;
    double& change = swaps[{hits[i - 1].member, hits[i].member}];
    for (int k = shade_at; k < footprint_numbers; ++k)
      change += hits[i - 1].light * hits[i - 1].alpha * hits[i].alpha *
                std::abs(front.footprint[k] - back.footprint[k]);
  }
}

Band draw_band(const Camera& camera, int top, std::span<const Seen> members, const ImageSlope& slope,
               double depth_doubt, Rendering& result) {
  Band band{std::vector<Slopes>(slope ? members.size() : 0), {}};
  std::vector<std::vector<Hit>> pixels(camera.width);
  for (int row = top; row < std::min(camera.height, top + band_rows); ++row) {
    for (int member = 0; member < std::ssize(members); ++member)
      add_hits(members[member], member, row, pixels);
    for (int column = 0; column < camera.width; ++column) {
      const Blended pixel = blend_hits(pixels[column], members);
      const std::size_t place = static_cast<std::size_t>(row) * camera.width + column;
      result.pixel_leeway[place] = static_cast<float>(pixel.doubt * pixel.brightest + 1e-6);
      std::array<double, 3> slopes{};
      for (std::size_t channel = 0; channel < 3; ++channel) {
        result.image[channel * camera.pixels() + place] = pixel.colour[channel];
        if (slope) slopes[channel] = slope(channel * camera.pixels() + place, pixel.colour[channel]);
      }
      if (slope) differentiate_hits(pixels[column], members, pixel, slopes, column, row, band.sums);
      if (depth_doubt > 0) add_swaps(pixels[column], members, depth_doubt, band.swaps);
      pixels[column].clear();
    }
  }
  return band;
}

// The chain rule, from the footprint to the Gaussian's numbers.
void carry_back(const Model& model, const Camera& camera, int gaussian, const Slopes& sums,
                Rendering& result) {
  if (sums.leeway == Footprint{}) return;
  const FootprintSlopes slopes = footprint_slopes(model, camera, gaussian);
  std::array<double, kinds> leeways{};
  for (int number = 0; number < model.numbers(); ++number) {
    double value = 0;
    double leeway = 0;
    const auto add = [&](int from, double slope) {
      value += slope * sums.value[from];
      leeway += std::abs(slope) * sums.leeway[from];
    };
    if (number < colour_at) {
      for (int from = 0; from < footprint_numbers; ++from) add(from, slopes.by_geometry[number][from]);
    } else if (const int channel = (number - colour_at) % 3; !slopes.dark[channel]) {
      add(shade_at + channel, slopes.harmonics[(number - colour_at) / 3]);
    }
    result.gradients[model.place(number, gaussian)] = static_cast<float>(value);
    leeways[kind_of(number)] = std::max(leeways[kind_of(number)], leeway);
  }
  // These two cancel: the rotation's for a round Gaussian, and the logit's for an opaque one.
  leeways[kind_of(rotation_at)] += 0.01 * leeways[kind_of(scale_at)];
  leeways[kind_of(opacity_at)] += 0.01 * sums.leeway[peak_at];
  for (int kind = 0; kind < kinds; ++kind)
    result.gradient_leeway[model.place(kind, gaussian)] =
        slopes.at_kink ? INFINITY : static_cast<float>(leeways[kind]);
}

}  // namespace

Rendering render(const Model& model, const Camera& camera, const ImageSlope& slope, double depth_doubt) {
  std::vector<Seen> seen(model.gaussians);
  for_each_gaussian(model, [&](int gaussian) { seen[gaussian] = look_at(model, camera, gaussian); });
  std::vector<std::vector<std::pair<float, int>>> bands(common::ceil_div(camera.height, band_rows));
  for (int gaussian = 0; gaussian < model.gaussians; ++gaussian) {
    const Seen& one = seen[gaussian];
    for (int band = one.top / band_rows; one.top < one.bottom && band * band_rows < one.bottom; ++band)
      bands[band].emplace_back(one.depth, gaussian);
  }
  Rendering result{std::vector<double>(3 * camera.pixels()), std::vector<float>(camera.pixels()), {}, {}};
  std::vector<Slopes> sums(slope ? model.gaussians : 0);
  Swaps swaps;
  std::mutex adding;
  tune::parallel_for(bands.size(), [&](std::size_t band) {
    std::ranges::sort(bands[band]);
    std::vector<Seen> members;
    for (const auto& [depth, gaussian] : bands[band]) members.push_back(seen[gaussian]);
    const auto [parts, swapped] =
        draw_band(camera, static_cast<int>(band) * band_rows, members, slope, depth_doubt, result);
    const std::lock_guard lock(adding);
    for (const auto& [pair, change] : swapped)
      swaps[{bands[band][pair.first].second, bands[band][pair.second].second}] += change;
    for (std::size_t member = 0; member < parts.size(); ++member) {
      Slopes& sum = sums[bands[band][member].second];
      for (int k = 0; k < footprint_numbers; ++k) {
        sum.value[k] += parts[member].value[k];
        sum.leeway[k] += parts[member].leeway[k];
      }
    }
  });
  // Swaps are independent, so that many small ones mostly cancel.
  for (const auto& [pair, change] : swaps)
    result.order_leeway = std::hypot(result.order_leeway, change / static_cast<double>(result.image.size()));
  if (!slope) return result;
  result.gradients.resize(model.size());
  result.gradient_leeway.resize(model.place(kinds, 0));
  for_each_gaussian(model,
                    [&](int gaussian) { carry_back(model, camera, gaussian, sums[gaussian], result); });
  return result;
}

}  // namespace splat
