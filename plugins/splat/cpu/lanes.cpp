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

// Of a tile: the light that is left, a value for each channel, and for the backward pass what is still to be
// blended. A row's planes are next to each other.
struct Planes {
  const TileWork& work;
  int pitch = work.columns.size() + row_padding;

  [[nodiscard]] float* at(int x, int y) const {
    return work.planes + 5 * pitch * (y - work.rows.first) + x - work.columns.first;
  }

  // The padding is dark, so nothing is drawn on it.
  void clear() const {
    std::fill_n(work.planes, 5 * pitch * work.rows.size(), 0.0F);
    for (int y = work.rows.first; y < work.rows.end; ++y)
      std::fill_n(at(work.columns.first, y), work.columns.size(), 1.0F);
  }
};

// By Taylor's series about the nearest integer, to 2e-7. For exponents from -100 to 0.
template <class Floats>
HWY_INLINE hn::Vec<Floats> power_of_two(Floats floats, hn::Vec<Floats> exponent) {
  const hn::RebindToSigned<Floats> ints;
  const auto whole = hn::Round(exponent);
  const auto part = hn::Sub(exponent, whole);
  auto sum = hn::Set(floats, 1.5403530e-4F);
  for (const float term : {1.3333558e-3F, 9.6181291e-3F, 5.5504109e-2F, 0.24022651F, 0.69314718F, 1.0F})
    sum = hn::MulAdd(sum, part, hn::Set(floats, term));
  return hn::BitCast(floats, hn::Add(hn::BitCast(ints, sum), hn::ShiftLeft<23>(hn::ConvertTo(ints, whole))));
}

// Calls `take(planes, u, v, alpha, weight)` for each vector of pixels that the splat shows on, and dims their
// light.
template <class Floats, class Take>
HWY_INLINE void cover(Floats floats, const Planes& planes, const Splat& splat, const Take& take) {
  const Span rows = splat.rows(planes.work.rows);
  const Span columns = splat.columns(rows, planes.work.columns);
  for (int x = columns.first; x < columns.end; x += static_cast<int>(hn::Lanes(floats))) {
    const auto along = hn::Mul(hn::Add(hn::Iota(floats, 0), hn::Set(floats, static_cast<float>(x) - splat.x)),
                               hn::Set(floats, splat.p));
    for (int y = rows.first; y < rows.end; ++y) {
      const auto dy = hn::Set(floats, static_cast<float>(y) - splat.y);
      const auto u = hn::MulAdd(dy, hn::Set(floats, splat.q), along);
      const auto v = hn::Mul(dy, hn::Set(floats, splat.r));
      const auto level = hn::NegMulAdd(u, u, hn::NegMulAdd(v, v, hn::Set(floats, splat.level)));
      float* const pixel = planes.at(x, y);
      const auto light = hn::LoadU(floats, pixel);
      const auto shows =
          hn::And(hn::Ge(level, hn::Set(floats, least_level)), hn::Ge(light, hn::Set(floats, least_light)));
      // In a vector, the branch would cost more than it saves.
      if (hn::Lanes(floats) == 1 && hn::AllFalse(floats, shows)) continue;
      const auto plain = power_of_two(floats, hn::Max(level, hn::Set(floats, least_level)));
      const auto alpha = hn::IfThenElseZero(shows, hn::Min(plain, hn::Set(floats, most_alpha)));
      const auto weight = hn::Mul(alpha, light);
      hn::StoreU(hn::Sub(light, weight), floats, pixel);
      take(pixel, u, v, alpha, weight);
    }
  }
}

// The splats are far apart in memory.
template <class Body>
HWY_INLINE void for_each_entry(const TileWork& work, const Body& body) {
  constexpr std::size_t ahead = 6;
  for (std::size_t i = 0; i < work.entries.size(); ++i) {
    const Splat* later =
        work.splats + static_cast<std::uint32_t>(work.entries[std::min(i + ahead, work.entries.size() - 1)]);
    __builtin_prefetch(later);
    __builtin_prefetch(&later->colour.z);
    const auto index = static_cast<std::uint32_t>(work.entries[i]);
    body(std::size_t{index}, Splat(work.splats[index]));
  }
}

template <class Floats>
void draw(Floats floats, const TileWork& work, const Canvas& canvas) {
  using Vector = hn::Vec<Floats>;
  const Planes planes{work};
  const int pitch = planes.pitch;
  planes.clear();
  for_each_entry(work, [&](std::size_t /*index*/, const Splat& splat) HWY_ATTR {
    cover(floats, planes, splat,
          [&](float* pixel, Vector /*u*/, Vector /*v*/, Vector /*alpha*/, Vector weight) HWY_ATTR {
            for (const float shade : {splat.colour.x, splat.colour.y, splat.colour.z}) {
              pixel += pitch;
              hn::StoreU(hn::MulAdd(weight, hn::Set(floats, shade), hn::LoadU(floats, pixel)), floats, pixel);
            }
          });
  });
  for (int y = work.rows.first; y < work.rows.end; ++y) {
    for (int channel = 0; channel < 3; ++channel)
      std::copy_n(planes.at(work.columns.first, y) + (1 + channel) * pitch, work.columns.size(),
                  &canvas.at(channel, work.columns.first, y));
  }
}

Tally load_gradient(const Planes& planes, const Canvas& canvas) {
  Tally tally;
  planes.clear();
  for (int y = planes.work.rows.first; y < planes.work.rows.end; ++y) {
    for (int channel = 0; channel < 3; ++channel) {
      for (int x = planes.work.columns.first; x < planes.work.columns.end; ++x) {
        const float gradient = canvas.gradient_at(channel, x, y, tally);
        planes.at(x, y)[(1 + channel) * planes.pitch] = gradient;
        planes.at(x, y)[4 * planes.pitch] += gradient * canvas.at(channel, x, y);
      }
    }
  }
  return tally;
}

// Front to back again: what lies behind a splat is the finished pixel less what has been blended.
template <class Floats>
Tally draw_back(Floats floats, const TileWork& work, const Canvas& canvas, float* all_sums) {
  using Vector = hn::Vec<Floats>;
  const Planes planes{work};
  const int pitch = planes.pitch;
  const Tally tally = load_gradient(planes, canvas);
  for_each_entry(work, [&](std::size_t index, const Splat& splat) HWY_ATTR {
    float* const totals = all_sums + index * sum_count;
    __builtin_prefetch(totals, 1);
    Vector sums[sum_count];  // NOLINT(*-avoid-c-arrays): vectors keep their attributes only so.
    for (Vector& sum : sums) sum = hn::Zero(floats);
    cover(floats, planes, splat, [&](float* pixel, Vector u, Vector v, Vector alpha, Vector weight) HWY_ATTR {
      Vector own = hn::Zero(floats);
      Vector* by_colour = sums + 6;  // NOLINT(*-avoid-c-arrays)
      for (const float shade : {splat.colour.x, splat.colour.y, splat.colour.z}) {
        pixel += pitch;
        const Vector part = hn::Mul(weight, hn::LoadU(floats, pixel));
        own = hn::MulAdd(part, hn::Set(floats, shade), own);
        *by_colour = hn::Add(*by_colour, part);
        ++by_colour;
      }
      const Vector behind = hn::Sub(hn::LoadU(floats, pixel + pitch), own);
      hn::StoreU(behind, floats, pixel + pitch);
      const Vector odds = hn::Div(alpha, hn::Sub(hn::Set(floats, 1.0F), alpha));
      const Vector slope =
          hn::IfThenElseZero(hn::Lt(alpha, hn::Set(floats, most_alpha)), hn::NegMulAdd(behind, odds, own));
      const Vector by_u = hn::Mul(slope, u);
      const Vector by_v = hn::Mul(slope, v);
      sums[0] = hn::Add(sums[0], slope);
      sums[1] = hn::Add(sums[1], by_u);
      sums[2] = hn::Add(sums[2], by_v);
      sums[3] = hn::MulAdd(by_u, u, sums[3]);
      sums[4] = hn::MulAdd(by_u, v, sums[4]);
      sums[5] = hn::MulAdd(by_v, v, sums[5]);
    });
    std::array<float, sum_count> parts{};
#pragma GCC unroll 9
    for (int i = 0; i < sum_count; ++i) parts[i] = hn::GetLane(hn::SumOfLanes(floats, sums[i]));
    for (int i = 0; i < sum_count; ++i) {
      if (parts[i] != 0) std::atomic_ref(totals[i]).fetch_add(parts[i], std::memory_order_relaxed);
    }
  });
  return tally;
}

void draw_tile(const TileWork& work, const Canvas& canvas) {
  work.scalar ? draw(OneLane(), work, canvas) : draw(ManyLanes(), work, canvas);
}

Tally draw_tile_back(const TileWork& work, const Canvas& canvas, float* sums) {
  return work.scalar ? draw_back(OneLane(), work, canvas, sums) : draw_back(ManyLanes(), work, canvas, sums);
}

}  // namespace
}  // namespace splat::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace splat {

HWY_EXPORT(draw_tile);
HWY_EXPORT(draw_tile_back);

void blend_tile(const TileWork& work, const Canvas& canvas) {
  HWY_DYNAMIC_DISPATCH(draw_tile)(work, canvas);
}

Tally blend_tile_back(const TileWork& work, const Canvas& canvas, float* sums) {
  return HWY_DYNAMIC_DISPATCH(draw_tile_back)(work, canvas, sums);
}

}  // namespace splat
#endif
