// PatchMatch on one tile of pixels, vectorised over the 32 samples of a window.
//
// - Algorithm: that of algorithm/patch_match.hpp, which CUDA shares; this file supplies the Sampler.
// - Work: a call owns a tile, and goes through its pixels one at a time. A lane owns a sample, so a window
//   takes 2 to 8 vectors, and choosing among planes and views stays scalar, without divergence.
// - Memory: images are in a QuadAtlas, where one gather fetches the four pixels of a bilinear sample.
// - Synchronisation: none within a pass. Tiles are disjoint, and no pass reads what it writes at another
//   pixel: `improve` reads only the other colour. The end of a pass's parallel loop orders it before the
//   next.
//
// Highway compiles this file once for each instruction set.
#include "plugins/stereo/cpu/tiles.hpp"

#include <array>

#include "plugins/common/vector_targets.hpp"
#include "plugins/stereo/algorithm/finish.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/stereo/cpu/tiles.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stereo::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, window_samples>;
using Ints = hn::RebindToSigned<Floats>;

constexpr float grey_per_byte = 1.0F / 255;

// Each sample's offset from the window's centre, ready to be loaded as vectors.
struct Grid {
  explicit Grid(const Window& window) {
    for (int i = 0; i < window_samples; ++i) {
      dx[i] = window.offsets[grid_cell(i) % grid_side];
      dy[i] = window.offsets[grid_cell(i) / grid_side];
    }
  }
  alignas(64) std::array<float, window_samples> dx{};
  alignas(64) std::array<float, window_samples> dy{};
};

// One of the four pixels of each quad: 0 and 1 are the upper left and right, 2 and 3 the lower.
template <int Byte>
HWY_INLINE hn::Vec<Floats> corner(hn::Vec<Ints> quads) {
  return hn::ConvertTo(Floats(), hn::And(hn::ShiftRight<8 * Byte>(quads), hn::Set(Ints(), 0xFF)));
}

// `x` and `y` must be within the image whose first pixel is `image`.
HWY_INLINE hn::Vec<Ints> gather(const std::uint32_t* image, int pitch, hn::Vec<Ints> x, hn::Vec<Ints> y) {
  return hn::GatherIndex(Ints(), reinterpret_cast<const std::int32_t*>(image),
                         hn::Add(hn::Mul(y, hn::Set(Ints(), pitch)), x));
}

// To the range from 0 to `high`. NaN becomes 0.
HWY_INLINE hn::Vec<Floats> clamp_to(hn::Vec<Floats> value, float high) {
  const auto positive = hn::IfThenElseZero(hn::Gt(value, hn::Zero(Floats())), value);
  return hn::Min(positive, hn::Set(Floats(), high));
}

// A Sampler (see matching.hpp). It sums bytes, and scales the moments to greys of 0 to 1 at the end.
struct GatherSampler {
  const QuadAtlas& atlas;
  const Grid& grid;

  Moments operator()(const Patch& patch, const Source& source, const Warp& warp) const {
    const Floats f;
    const std::uint32_t* image =
        atlas.row({static_cast<int>(source.atlas_x), static_cast<int>(source.atlas_y), 0, 0}, 0);
    auto sum = hn::Zero(f);
    auto squares = hn::Zero(f);
    auto correlation = hn::Zero(f);
    for (std::size_t i = 0; i < window_samples; i += hn::Lanes(f)) {
      // Warp the samples into the source.
      const auto dx = hn::LoadU(f, &grid.dx[i]);
      const auto dy = hn::LoadU(f, &grid.dy[i]);
      const auto homogeneous = [&](int axis) HWY_ATTR {
        return hn::MulAdd(dx, hn::Set(f, warp.per_column[axis]),
                          hn::MulAdd(dy, hn::Set(f, warp.per_row[axis]), hn::Set(f, warp.centre[axis])));
      };
      const auto inverse = hn::Div(hn::Set(f, 1), homogeneous(2));
      const auto x = clamp_to(hn::Mul(hn::Mul(homogeneous(0), hn::Set(f, source.last_column)), inverse),
                              source.last_column);
      const auto y =
          clamp_to(hn::Mul(hn::Mul(homogeneous(1), hn::Set(f, source.last_row)), inverse), source.last_row);

      // Interpolate bilinearly.
      const auto column = hn::ConvertTo(Ints(), x);
      const auto row = hn::ConvertTo(Ints(), y);
      const auto quads = gather(image, atlas.pitch, column, row);
      const auto fraction_x = hn::Sub(x, hn::ConvertTo(f, column));
      const auto upper =
          hn::MulAdd(fraction_x, hn::Sub(corner<1>(quads), corner<0>(quads)), corner<0>(quads));
      const auto lower =
          hn::MulAdd(fraction_x, hn::Sub(corner<3>(quads), corner<2>(quads)), corner<2>(quads));
      const auto grey = hn::MulAdd(hn::Sub(y, hn::ConvertTo(f, row)), hn::Sub(lower, upper), upper);

      const auto weighted = hn::Mul(hn::LoadU(f, &patch.weights[i]), grey);
      sum = hn::Add(sum, weighted);
      squares = hn::MulAdd(weighted, grey, squares);
      correlation = hn::MulAdd(hn::LoadU(f, &patch.signal[i]), grey, correlation);
    }
    return {.sum = grey_per_byte * hn::GetLane(hn::SumOfLanes(f, sum)),
            .squares = grey_per_byte * grey_per_byte * hn::GetLane(hn::SumOfLanes(f, squares)),
            .correlation = grey_per_byte * hn::GetLane(hn::SumOfLanes(f, correlation))};
  }
};

// Fills in the Patch of the window round (x, y). Beyond the image's border it repeats the edge.
void load_patch(const Level& level, const Window& window, const GatherSampler& sampler, int x, int y,
                Patch& patch) {
  const Floats f;
  const auto coordinates = [&](const float* offsets, int centre, int size) HWY_ATTR {
    const auto unclamped = hn::Add(hn::LoadU(f, offsets), hn::Set(f, static_cast<float>(centre)));
    return hn::ConvertTo(Ints(), clamp_to(unclamped, static_cast<float>(size - 1)));
  };
  for (std::size_t i = 0; i < window_samples; i += hn::Lanes(f)) {
    const auto quads = gather(sampler.atlas.row(level.image, 0), sampler.atlas.pitch,
                              coordinates(&sampler.grid.dx[i], x, level.image.width),
                              coordinates(&sampler.grid.dy[i], y, level.image.height));
    hn::StoreU(hn::Mul(corner<0>(quads), hn::Set(f, grey_per_byte)), f, &patch.signal[i]);
  }
  const float centre = static_cast<float>(sampler.atlas.row(level.image, y)[x] & 0xFF) * grey_per_byte;
  compute_weights(patch, centre, window);
}

template <class Sampler>
void visit_tile(const Level& level, const Window& window, const Sampler& sampler, const Pass& pass,
                const Placement& tile) {
  const bool one_colour = pass.kind == Pass::Kind::improve;
  const int stride = one_colour ? 2 : 1;
  Patch patch{};
  for (int y = tile.y; y < tile.y + tile.height; ++y) {
    int first_x = tile.x;
    if (one_colour) first_x += (tile.x + y + pass.colour) % 2;
    for (int x = first_x; x < tile.x + tile.width; x += stride) {
      if (pass.kind != Pass::Kind::finish) load_patch(level, window, sampler, x, y, patch);
      const Matcher<Sampler> matcher{level, patch, sampler, x, y};
      if (pass.kind == Pass::Kind::initialise) {
        initialise(matcher);
      } else if (one_colour) {
        improve(matcher, CheckerboardNeighbours(), pass.iteration, pass.iteration);
      } else {
        const Plane plane = median_plane(level, x, y);
        const bool kept = pass.kind == Pass::Kind::finish || consistent(matcher, plane);
        write_outputs(level, x, y, plane, kept);
      }
    }
  }
}

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): HWY_EXPORT names it from outside.
void tile_pixels(const Level& level, const Window& window, const QuadAtlas& atlas, const Pass& pass,
                 const Placement& tile) {
  const Grid grid(window);
  const GatherSampler sampler{atlas, grid};
  if (level.start_depths != nullptr) {
    visit_tile(level, window, Geometric<GatherSampler>{sampler}, pass, tile);
  } else {
    visit_tile(level, window, sampler, pass, tile);
  }
}

const char* target_name() {  // NOLINT(misc-use-internal-linkage)
  return HWY_TARGET == HWY_AVX3 ? "AVX-512" : hwy::TargetName(HWY_TARGET);
}

}  // namespace stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stereo {

HWY_EXPORT(tile_pixels);
HWY_EXPORT(target_name);

void process_tile(const Level& level, const Window& window, const QuadAtlas& atlas, const Pass& pass,
                  const Placement& tile) {
  HWY_DYNAMIC_DISPATCH(tile_pixels)(level, window, atlas, pass, tile);
}

const char* vector_instructions() {
  return HWY_DYNAMIC_DISPATCH(target_name)();
}

}  // namespace stereo
#endif
