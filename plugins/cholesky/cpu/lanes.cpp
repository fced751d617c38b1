// A left-looking factorisation whose every number is a vector. Highway compiles this file once for each
// instruction set.
#include "plugins/cholesky/cpu/lanes.hpp"

#include <algorithm>
#include <bit>

#include "plugins/common/vector_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cholesky/cpu/lanes.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

// NOLINTBEGIN(*-avoid-c-arrays): vectors keep their attributes only so.
HWY_BEFORE_NAMESPACE();
namespace cholesky::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t granule = Strips::granule;

// The lower triangles of a vector's worth of matrices.
template <class T>
class Interleaved {
 public:
  using Tag = hn::CappedTag<T, Strips::widest_vector_bytes / sizeof(T)>;
  static constexpr std::size_t lanes = hn::MaxLanes(Tag());

  Interleaved(T* data, const Strips& strips)
      : data_(data), slots_(strips.slots.data()), n_(strips.n), each_(n_ * n_), padded_(strips.padded) {}

  // Spare lanes repeat the last matrix. `self` stays in registers, whereas any store might change `*this`.
  void take(const T* matrices, std::size_t count) const {
    const T* from[lanes];
    for_each_lane([&](std::size_t i) { from[i] = matrices + std::min(i, count - 1) * each_; });
    for (std::size_t element = 0; each_ < lanes && element < each_; ++element)
      for_each_lane([&](std::size_t i) { slot(element)[i] = from[i][element]; });
    for_each_square([&, self = *this](std::size_t first) HWY_ATTR {
      hn::Vec<Tag> square[lanes];
      for_each_lane([&](std::size_t i) HWY_ATTR { square[i] = hn::LoadU(Tag(), from[i] + first); });
      transpose(square);
      for_each_lane([&](std::size_t i) HWY_ATTR { hn::StoreU(square[i], Tag(), self.slot(first + i)); });
    });
    for (std::size_t row = n_; row < padded_; ++row) {
      for (std::size_t column = 0; column <= row; ++column)
        std::fill_n(at(row, column), lanes, T(row == column));
    }
  }

  // Meanwhile, the `coming` matrices after these are fetched into the cache.
  void give(T* matrices, std::size_t count, std::size_t coming) const {
    for (std::size_t element = 0; each_ < lanes && element < each_; ++element) {
      for (std::size_t i = 0; i < count; ++i) matrices[i * each_ + element] = slot(element)[i];
    }
    for_each_square([=, self = *this](std::size_t first) HWY_ATTR {
      hn::Vec<Tag> square[lanes];
      for_each_lane([&](std::size_t i) HWY_ATTR { square[i] = hn::LoadU(Tag(), self.slot(first + i)); });
      transpose(square);
      for_each_lane([&](std::size_t i) HWY_ATTR {
        if (i < count) hn::StoreU(square[i], Tag(), matrices + i * self.each_ + first);
        if (i < coming) __builtin_prefetch(matrices + (lanes + i) * self.each_ + first, 0, 2);
      });
    });
  }

  template <std::size_t Panel>
  void factor() const {
    for (std::size_t column = 0; column < padded_; column += Panel) {
      hn::Vec<Tag> inverses[Panel];
      finish_block<Panel, true>(column, column, inverses);
      for (std::size_t row = column + Panel; row < padded_; row += Panel)
        finish_block<Panel, false>(row, column, inverses);
    }
  }

 private:
  [[nodiscard]] HWY_INLINE T* at(std::size_t row, std::size_t column) const {
    return data_ + Strips::slot_of(row, column) * lanes;
  }
  [[nodiscard]] HWY_INLINE T* slot(std::size_t element) const { return data_ + slots_[element] * lanes; }

  template <class Body>
  static HWY_INLINE void for_each_lane(const Body& body) {
#pragma GCC unroll 16
    for (std::size_t lane = 0; lane < lanes; ++lane) body(lane);
  }

  // A square is `lanes` consecutive elements of each matrix, so smaller matrices have none. Those that lie
  // above the diagonal are left out.
  template <class Body>
  HWY_INLINE void for_each_square(const Body& body) const {
    for (std::size_t first = 0, column = 0; each_ >= lanes && column < n_; ++column) {
      first = std::max(first, column * (n_ + 1) / lanes * lanes);
      for (; first < (column + 1) * n_; first += lanes) body(std::min(first, each_ - lanes));
    }
  }

  static HWY_INLINE void transpose([[maybe_unused]] hn::Vec<Tag>* square) {
#if HWY_TARGET != HWY_SCALAR
#pragma GCC unroll 4
    for (int round = 0; round < std::countr_zero(lanes); ++round) {
      hn::Vec<Tag> mixed[lanes];
      for_each_lane([&](std::size_t i) HWY_ATTR {
        const std::size_t pair = 2 * i % lanes;
        mixed[i] = 2 * i < lanes ? hn::ConcatEven(Tag(), square[pair + 1], square[pair])
                                 : hn::ConcatOdd(Tag(), square[pair + 1], square[pair]);
      });
      for_each_lane([&](std::size_t i) HWY_ATTR { square[i] = mixed[i]; });
    }
#endif
  }

  // A square block stays in registers while all earlier columns are taken from it.
  template <std::size_t Panel, bool Diagonal>
  HWY_INLINE void finish_block(std::size_t row, std::size_t column, hn::Vec<Tag>* inverses) const {
    hn::Vec<Tag> block[Panel][Panel];
    // A block's rows lie within one strip.
    T* const rows = at(row, 0);
    const T* const above = at(column, 0);
    const auto load = [](const T* strip, std::size_t i, std::size_t k)
                          HWY_ATTR { return hn::LoadU(Tag(), strip + (k * granule + i) * lanes); };
    const auto for_each = [](const auto& body) HWY_ATTR {
#pragma GCC unroll 16
      for (std::size_t cell = 0; cell < Panel * Panel; ++cell) {
        if (!Diagonal || cell % Panel >= cell / Panel) body(cell % Panel, cell / Panel);
      }
    };
    for_each([&](std::size_t i, std::size_t j) HWY_ATTR { block[i][j] = load(rows, i, column + j); });
    for (std::size_t k = 0; k < column; ++k) {
      for_each([&](std::size_t i, std::size_t j) HWY_ATTR {
        block[i][j] = hn::NegMulAdd(load(rows, i, k), load(above, j, k), block[i][j]);
      });
    }
    for_each([&](std::size_t i, std::size_t j) HWY_ATTR {
      for (std::size_t k = 0; k < j; ++k)
        block[i][j] = hn::NegMulAdd(block[i][k], load(above, j, column + k), block[i][j]);
      if (Diagonal && i == j) {
        block[i][j] = hn::Sqrt(block[i][j]);
        inverses[j] = hn::Div(hn::Set(Tag(), T{1}), block[i][j]);
      } else {
        block[i][j] = hn::Mul(block[i][j], inverses[j]);
      }
      hn::StoreU(block[i][j], Tag(), rows + ((column + j) * granule + i) * lanes);
    });
  }

  T* data_;
  const std::uint32_t* slots_;
  std::size_t n_;
  std::size_t each_;
  std::size_t padded_;
};

template <class T>
void factor_all(T* matrices, const Strips& strips, std::size_t count, int panel, T* scratch) {
  const Interleaved<T> all(scratch, strips);
  for (std::size_t first = 0; first < count; first += all.lanes) {
    const std::size_t used = std::min(all.lanes, count - first);
    const std::size_t coming = std::min(all.lanes, count - first - used);
    T* const these = matrices + first * strips.slots.size();
    all.take(these, used);
    if (panel == 1) all.template factor<1>();
    if (panel == 2) all.template factor<2>();
    if (panel == 4) all.template factor<4>();
    all.give(these, used, coming);
  }
}

void factor_floats(float* matrices, const Strips& strips, std::size_t count, int panel, float* scratch) {
  factor_all(matrices, strips, count, panel, scratch);
}

void factor_doubles(double* matrices, const Strips& strips, std::size_t count, int panel, double* scratch) {
  factor_all(matrices, strips, count, panel, scratch);
}

}  // namespace
}  // namespace cholesky::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
// NOLINTEND(*-avoid-c-arrays)

#if HWY_ONCE
namespace cholesky {

HWY_EXPORT(factor_floats);
HWY_EXPORT(factor_doubles);

void factor_in_lanes(float* matrices, const Strips& strips, std::size_t count, int panel, float* scratch) {
  HWY_DYNAMIC_DISPATCH(factor_floats)(matrices, strips, count, panel, scratch);
}

void factor_in_lanes(double* matrices, const Strips& strips, std::size_t count, int panel, double* scratch) {
  HWY_DYNAMIC_DISPATCH(factor_doubles)(matrices, strips, count, panel, scratch);
}

}  // namespace cholesky
#endif
