// Reads the original trainer's PLY, with the changes that 2DGS, Mip-Splatting and nerfstudio make to it.
#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "plugins/splat/files/dialects.hpp"

namespace splat {
namespace {

using common::refuse;
using Element = common::Ply::Element;

struct ForeignDialect {
  std::string_view property;
  std::string_view what;
};

// No picture of these can be had from the file alone.
constexpr auto foreign_dialects = std::to_array<ForeignDialect>({
    {"f_anchor_feat_0", "a Scaffold-GS or Octree-GS model, whose Gaussians come from a neural network"},
    {"trbf_center", "a Spacetime Gaussians model, which changes with time"},
    {"scale_t", "a 4D Gaussian model, which changes with time"},
    {"sb_params_0", "a Beta Splatting model, whose kernels are no Gaussians"},
});

struct Dialect {
  bool is_flat = false;       // 2DGS has two scales.
  bool is_isotropic = false;  // It has one.
  bool has_rgb = false;       // nerfstudio may write red, green and blue for f_dc.
  bool has_filter = false;    // Mip-Splatting's filter_3D.
};

Dialect dialect_of(const Element& vertices, const std::string& name) {
  for (const ForeignDialect& dialect : foreign_dialects) {
    if (vertices.has(dialect.property))
      refuse(name, "it is {}; export it as a standard 3DGS model", dialect.what);
  }
  if (!vertices.has("scale_0") && !vertices.has("f_dc_0"))
    refuse(name,
           "its vertices have no f_dc_0 or scale_0, so it is a point cloud or a mesh and not a trained splat "
           "model");
  return {.is_flat = vertices.has("scale_1") && !vertices.has("scale_2"),
          .is_isotropic = !vertices.has("scale_1") && !vertices.has("scale_2"),
          .has_rgb = vertices.has("red") && !vertices.has("f_dc_0"),
          .has_filter = vertices.has("filter_3d")};
}

// The value of red, green and blue that stands for white. Real numbers may go up to 1 or to 255, and a few
// bright Gaussians may exceed 1.
double full_colour_of(const common::Ply& ply, const std::string& name, ModelBuilder& builder) {
  const Element& vertices = ply.vertices();
  const auto& type = *vertices.find("red")->type;
  if (!type.is_real) return std::exp2(8 * type.bytes) - 1;
  constexpr double far_over_one = 2;
  constexpr double full_byte = 255;
  std::size_t lit = 0;
  std::size_t bright = 0;
  std::size_t over_a_byte = 0;
  ply.read(vertices, tune::split("red green blue", ' '), [&](std::span<const double> colours) {
    for (const double colour : colours) {
      if (colour > 0) ++lit;
      if (colour > far_over_one) ++bright;
      if (colour > far_over_one * full_byte) ++over_a_byte;
    }
  });
  if (2 * bright <= lit) return 1;
  if (2 * over_a_byte > lit)
    refuse(name, "most of its red, green and blue are far over 255; scale them to go from 0 to 1");
  builder.note("its red, green and blue are real numbers far over 1, so 255 is taken for white");
  return full_byte;
}

// In the order of a Gaussian's numbers, and then the filter. A scale that the file lacks is its first.
std::vector<std::string> properties_to_read(const Dialect& dialect, const ModelBuilder& builder) {
  std::vector<std::string> names =
      tune::split("x y z scale_0 scale_1 scale_2 rot_0 rot_1 rot_2 rot_3 opacity", ' ');
  if (dialect.is_flat || dialect.is_isotropic) names[scale_offset + 2] = "scale_0";
  if (dialect.is_isotropic) names[scale_offset + 1] = "scale_0";
  std::ranges::move(tune::split(dialect.has_rgb ? "red green blue" : "f_dc_0 f_dc_1 f_dc_2", ' '),
                    std::back_inserter(names));
  std::ranges::move(builder.harmonics_names(), std::back_inserter(names));
  if (dialect.has_filter) names.emplace_back("filter_3d");
  return names;
}

// Yu et al., "Mip-Splatting: alias-free 3D Gaussian splatting", CVPR 2024: the filter's variance is added,
// and the opacity falls as the volume grows.
void apply_filter(std::span<double> numbers, std::size_t scales, double filter) {
  if (filter == 0) return;
  double opacity = 1 / (1 + std::exp(-numbers[opacity_offset]));
  for (double& log_scale : numbers.subspan(scale_offset, scales)) {
    const double scale = std::exp(log_scale);
    const double filtered = std::hypot(scale, filter);
    opacity *= scale / filtered;
    log_scale = std::log(filtered);
  }
  numbers[opacity_offset] = logit(opacity);
}

// The file does not say what range the integers stand for.
void require_real_numbers(const Element& vertices, const std::string& name) {
  for (const char* property : {"opacity", "scale_0", "rot_0", "f_dc_0", "f_rest_0"}) {
    if (vertices.has(property) && !vertices.find(property)->type->is_real)
      refuse(name, "it is a quantised model, whose {} is an integer; export it as a standard one", property);
  }
}

void note_unused(const Element& vertices, const std::vector<std::string>& used, ModelBuilder& builder) {
  constexpr std::array<std::string_view, 8> harmless{"nx",  "ny",    "nz",   "nxx",
                                                     "red", "green", "blue", "alpha"};
  std::vector<std::string> unused;
  for (const common::Ply::Property& property : vertices.properties) {
    const bool is_known =
        property.name.starts_with("f_rest_") || std::ranges::count(harmless, property.name) > 0;
    if (!is_known && std::ranges::count(used, property.name) == 0) unused.push_back(property.name);
  }
  if (!unused.empty())
    builder.note("the picture does not use the properties " + tune::shorten(tune::join(unused, ", "), 120));
}

}  // namespace

ModelFile read_plain_ply(const common::Ply& ply, const std::string& name, int most_coefficients) {
  const Element& vertices = ply.vertices();
  const Dialect dialect = dialect_of(vertices, name);
  require_real_numbers(vertices, name);
  ModelBuilder builder(name, vertices.count, stored_coefficients(vertices, name), most_coefficients);
  const std::vector<std::string> properties = properties_to_read(dialect, builder);
  if (dialect.is_flat) builder.note("it is a 2DGS model; its discs are drawn as flat 3D Gaussians");
  if (dialect.has_filter)
    builder.note("it is a Mip-Splatting model; its 3D filter is applied, but not its 2D one");
  note_unused(vertices, properties, builder);

  const double full_colour = dialect.has_rgb ? full_colour_of(ply, name, builder) : 1;
  std::vector<double> numbers(builder.parameters());
  ply.read(vertices, properties, [&](std::span<const double> values) {
    std::ranges::copy(values.first(numbers.size()), numbers.begin());
    if (dialect.has_rgb) {
      for (double& colour : std::span(numbers).subspan(colour_offset, 3))
        colour = coefficient_for(colour / full_colour);
    }
    if (dialect.has_filter) apply_filter(numbers, dialect.is_flat ? 2 : 3, values.back());
    if (dialect.is_flat) numbers[scale_offset + 2] = -INFINITY;
    builder.add(numbers);
  });
  return builder.finish();
}

}  // namespace splat
