// Alpha blending of one tile, forward and backward, with a pixel in each lane of a vector.
//
// - Algorithm: Kerbl et al., "3D Gaussian splatting for real-time radiance field rendering", SIGGRAPH 2023,
//   with the loops exchanged: the outer one is over the tile's splats, and the inner ones cover only the box
//   round a splat's ellipse. So tiles can be large, and few lanes are wasted on pixels that a splat misses.
// - Work: a call owns a tile. A vector holds up to 16 neighbouring pixels of a row, or one in the `scalar`
//   variant.
// - Memory: the pixels' state is in the calling thread's TilePlanes, and a pass goes over the image once.
// - Synchronisation: tiles are disjoint, so the forward pass needs none. In the backward pass, tiles that
//   share a splat add to its sums atomically; the end of the parallel loop publishes them.
//
// Highway compiles this file once for each instruction set.
#include "plugins/splat/cpu/lanes.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "plugins/common/vector_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/splat/cpu/lanes.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace splat::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using ManyLanes = hn::CappedTag<float, row_padding>;
using OneLane = hn::CappedTag<float, 1>;

// A tile's state, as [row][plane][column]. The planes are the transmittance; three channels, of the colour in
// the forward pass and of its gradient in the backward pass; and for the backward pass, that gradient times
// the colour that is still to be blended.
struct TilePlanes {
  static constexpr int first_channel = 1;
  static constexpr int behind = 4;

  const TileWork& work;
  int pitch = work.columns.size() + row_padding;

  // The pixel's transmittance. Its other planes follow, `pitch` apart.
  [[nodiscard]] float* at(int x, int y) const {
    return work.planes + plane_count * pitch * (y - work.rows.first) + x - work.columns.first;
  }

  // The padding keeps a transmittance of 0, so nothing is blended into it.
  void clear() const {
    std::fill_n(work.planes, plane_count * pitch * work.rows.size(), 0.0F);
    for (int y = work.rows.first; y < work.rows.end; ++y)
      std::fill_n(at(work.columns.first, y), work.columns.size(), 1.0F);
  }
};

// 2^exponent to 2e-7, for exponents from -100 to 0. The fraction goes through Taylor's series, whose
// coefficients are (ln 2)^n / n!, and the nearest integer is added to the result's exponent bits.
template <class Floats>
HWY_INLINE hn::Vec<Floats> fast_exp2(Floats floats, hn::Vec<Floats> exponent) {
  const hn::RebindToSigned<Floats> ints;
  const auto whole = hn::Round(exponent);
  const auto part = hn::Sub(exponent, whole);
  auto sum = hn::Set(floats, 1.5403530e-4F);
  for (const float term : {1.3333558e-3F, 9.6181291e-3F, 5.5504109e-2F, 0.24022651F, 0.69314718F, 1.0F})
    sum = hn::MulAdd(sum, part, hn::Set(floats, term));
  constexpr int mantissa_bits = 23;
  const auto exponent_bits = hn::ShiftLeft<mantissa_bits>(hn::ConvertTo(ints, whole));
  return hn::BitCast(floats, hn::Add(hn::BitCast(ints, sum), exponent_bits));
}

// For each vector of pixels in the splat's box, lowers the transmittance and calls `on_fragment(pixel, u, v,
// alpha, weight)`. The weight is alpha times the transmittance in front; both are 0 in lanes where the splat
// does not count.
template <class Floats, class OnFragment>
HWY_INLINE void blend_splat(Floats floats, const TilePlanes& planes, const Splat& splat,
                            const OnFragment& on_fragment) {
  const Range rows = splat.rows(planes.work.rows);
  const Range columns = splat.columns(rows, planes.work.columns);
  for (int x = columns.first; x < columns.end; x += static_cast<int>(hn::Lanes(floats))) {
    const auto row_u = hn::Mul(hn::Add(hn::Iota(floats, 0), hn::Set(floats, static_cast<float>(x) - splat.x)),
                               hn::Set(floats, splat.p));
    for (int y = rows.first; y < rows.end; ++y) {
      const auto dy = hn::Set(floats, static_cast<float>(y) - splat.y);
      const auto u = hn::MulAdd(dy, hn::Set(floats, splat.q), row_u);
      const auto v = hn::Mul(dy, hn::Set(floats, splat.r));
      const auto log2_alpha = hn::NegMulAdd(u, u, hn::NegMulAdd(v, v, hn::Set(floats, splat.log2_opacity)));
      float* const pixel = planes.at(x, y);
      const auto transmittance = hn::LoadU(floats, pixel);
      const auto contributes = hn::And(hn::Ge(log2_alpha, hn::Set(floats, log2_min_alpha)),
                                       hn::Ge(transmittance, hn::Set(floats, min_transmittance)));
      // In a vector, the branch would cost more than it saves.
      if (hn::Lanes(floats) == 1 && hn::AllFalse(floats, contributes)) continue;
      const auto raw_alpha = fast_exp2(floats, hn::Max(log2_alpha, hn::Set(floats, log2_min_alpha)));
      const auto alpha = hn::IfThenElseZero(contributes, hn::Min(raw_alpha, hn::Set(floats, max_alpha)));
      const auto weight = hn::Mul(alpha, transmittance);
      hn::StoreU(hn::Sub(transmittance, weight), floats, pixel);
      on_fragment(pixel, u, v, alpha, weight);
    }
  }
}

// Calls `body(index, splat)` front to back. The splats are far apart in memory, so it prefetches both ends of
// one.
template <class Body>
HWY_INLINE void for_each_entry(const TileWork& work, const Body& body) {
  constexpr std::size_t ahead = 6;
  for (std::size_t i = 0; i < work.entries.size(); ++i) {
    const std::uint64_t later_entry = work.entries[std::min(i + ahead, work.entries.size() - 1)];
    const Splat* later = work.splats + static_cast<std::uint32_t>(later_entry);
    __builtin_prefetch(later);
    __builtin_prefetch(&later->colour.z);
    const auto index = static_cast<std::uint32_t>(work.entries[i]);
    body(std::size_t{index}, Splat(work.splats[index]));
  }
}

// The forward pass: a pixel is the sum of weight times colour over the tile's splats.
template <class Floats>
void draw(Floats floats, const TileWork& work, const Canvas& canvas) {
  using Vector = hn::Vec<Floats>;
  const TilePlanes planes{work};
  const int pitch = planes.pitch;
  planes.clear();
  for_each_entry(work, [&](std::size_t /*index*/, const Splat& splat) HWY_ATTR {
    blend_splat(floats, planes, splat,
                [&](float* pixel, Vector /*u*/, Vector /*v*/, Vector /*alpha*/, Vector weight) HWY_ATTR {
                  for (const float channel_value : {splat.colour.x, splat.colour.y, splat.colour.z}) {
                    pixel += pitch;
                    hn::StoreU(hn::MulAdd(weight, hn::Set(floats, channel_value), hn::LoadU(floats, pixel)),
                               floats, pixel);
                  }
                });
  });
  for (int y = work.rows.first; y < work.rows.end; ++y) {
    for (int channel = 0; channel < 3; ++channel)
      std::copy_n(planes.at(work.columns.first, y) + (TilePlanes::first_channel + channel) * pitch,
                  work.columns.size(), &canvas.at(channel, work.columns.first, y));
  }
}

// Fills the planes for the backward pass, from the finished image and its gradient.
PartialRecord load_gradient(const TilePlanes& planes, const Canvas& canvas) {
  PartialRecord partial;
  planes.clear();
  for (int y = planes.work.rows.first; y < planes.work.rows.end; ++y) {
    for (int channel = 0; channel < 3; ++channel) {
      for (int x = planes.work.columns.first; x < planes.work.columns.end; ++x) {
        const float gradient = canvas.gradient_at(channel, x, y, partial);
        planes.at(x, y)[(TilePlanes::first_channel + channel) * planes.pitch] = gradient;
        planes.at(x, y)[TilePlanes::behind * planes.pitch] += gradient * canvas.at(channel, x, y);
      }
    }
  }
  return partial;
}

// The backward pass goes front to back too: the colour behind a splat is the finished pixel less what has
// been blended so far. With C that colour, c the splat's and G the pixel's gradient, the g of splat.hpp is
// weight G.c - alpha / (1 - alpha) G.C, or 0 where alpha is clamped.
template <class Floats>
PartialRecord draw_backward(Floats floats, const TileWork& work, const Canvas& canvas, float* all_sums) {
  using Vector = hn::Vec<Floats>;
  const TilePlanes planes{work};
  const int pitch = planes.pitch;
  const PartialRecord partial = load_gradient(planes, canvas);
  for_each_entry(work, [&](std::size_t index, const Splat& splat) HWY_ATTR {
    float* const totals = all_sums + index * sum_count;
    __builtin_prefetch(totals, 1);
    Vector sums[sum_count];  // NOLINT(*-avoid-c-arrays): vectors keep their attributes only so.
    for (Vector& sum : sums) sum = hn::Zero(floats);
    blend_splat(
        floats, planes, splat, [&](float* pixel, Vector u, Vector v, Vector alpha, Vector weight) HWY_ATTR {
          Vector own = hn::Zero(floats);
          Vector* colour_sum = sums + sum_red;  // NOLINT(*-avoid-c-arrays)
          for (const float channel_value : {splat.colour.x, splat.colour.y, splat.colour.z}) {
            pixel += pitch;
            const Vector part = hn::Mul(weight, hn::LoadU(floats, pixel));
            own = hn::MulAdd(part, hn::Set(floats, channel_value), own);
            *colour_sum = hn::Add(*colour_sum, part);
            ++colour_sum;
          }
          const Vector behind = hn::Sub(hn::LoadU(floats, pixel + pitch), own);
          hn::StoreU(behind, floats, pixel + pitch);
          const Vector odds = hn::Div(alpha, hn::Sub(hn::Set(floats, 1.0F), alpha));
          const Vector g =
              hn::IfThenElseZero(hn::Lt(alpha, hn::Set(floats, max_alpha)), hn::NegMulAdd(behind, odds, own));
          const Vector gu = hn::Mul(g, u);
          const Vector gv = hn::Mul(g, v);
          sums[sum_g] = hn::Add(sums[sum_g], g);
          sums[sum_gu] = hn::Add(sums[sum_gu], gu);
          sums[sum_gv] = hn::Add(sums[sum_gv], gv);
          sums[sum_guu] = hn::MulAdd(gu, u, sums[sum_guu]);
          sums[sum_guv] = hn::MulAdd(gu, v, sums[sum_guv]);
          sums[sum_gvv] = hn::MulAdd(gv, v, sums[sum_gvv]);
        });
    std::array<float, sum_count> parts{};
#pragma GCC unroll 9
    for (int i = 0; i < sum_count; ++i) parts[i] = hn::GetLane(hn::SumOfLanes(floats, sums[i]));
    for (int i = 0; i < sum_count; ++i) {
      if (parts[i] != 0) std::atomic_ref(totals[i]).fetch_add(parts[i], std::memory_order_relaxed);
    }
  });
  return partial;
}

void draw_tile(const TileWork& work, const Canvas& canvas) {
  if (work.scalar) {
    draw(OneLane(), work, canvas);
  } else {
    draw(ManyLanes(), work, canvas);
  }
}

PartialRecord draw_tile_backward(const TileWork& work, const Canvas& canvas, float* sums) {
  if (work.scalar) return draw_backward(OneLane(), work, canvas, sums);
  return draw_backward(ManyLanes(), work, canvas, sums);
}

}  // namespace
}  // namespace splat::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace splat {

HWY_EXPORT(draw_tile);
HWY_EXPORT(draw_tile_backward);

void blend_tile(const TileWork& work, const Canvas& canvas) {
  HWY_DYNAMIC_DISPATCH(draw_tile)(work, canvas);
}

PartialRecord blend_tile_backward(const TileWork& work, const Canvas& canvas, float* sums) {
  return HWY_DYNAMIC_DISPATCH(draw_tile_backward)(work, canvas, sums);
}

}  // namespace splat
#endif
