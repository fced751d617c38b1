// A left-looking factorisation whose every number is a vector. Highway compiles this file once for each
// instruction set.
#include "plugins/cholesky/cpu/lanes.hpp"

#include <algorithm>
#include <cstring>

#include "plugins/common/host_device.hpp"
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

// The order is padded to a multiple of this, with the identity.
constexpr std::size_t granule = 4;

// The lower triangles of a vector's worth of matrices, in strips of `granule` rows.
template <class T>
class Interleaved {
 public:
  using Tag = hn::CappedTag<T, 64 / sizeof(T)>;
  static constexpr std::size_t lanes = hn::MaxLanes(Tag());

  Interleaved(T* data, std::size_t n) : data_(data), n_(n), padded_(common::round_up(n, granule)) {}

  // Spare lanes repeat the last matrix.
  void take(const T* matrices, std::size_t count) const {
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      for_each_piece(matrices + std::min(lane, count - 1) * n_ * n_, lane,
                     [](const T* outside, T* inside, auto bytes) { std::memcpy(inside, outside, bytes); });
    }
    transpose_pieces();
    for (std::size_t row = n_; row < padded_; ++row) {
      for (std::size_t column = 0; column <= row; ++column)
        std::fill_n(at(row, column), lanes, T(row == column));
    }
  }

  void give(T* matrices, std::size_t count) const {
    transpose_pieces();
    for (std::size_t lane = 0; lane < count; ++lane) {
      for_each_piece(matrices + lane * n_ * n_, lane,
                     [](T* outside, const T* inside, auto bytes) { std::memcpy(outside, inside, bytes); });
    }
  }

  // Meanwhile, the next `count` matrices are fetched into the cache.
  template <std::size_t Panel>
  void factor(const T* next, std::size_t count) const {
    const std::size_t each = n_ * n_;
    for (std::size_t column = 0; column < padded_; column += Panel) {
      hn::Vec<Tag> inverses[Panel];
      finish_block<Panel, true>(column, column, inverses);
      for (std::size_t row = column + Panel; row < padded_; row += Panel)
        finish_block<Panel, false>(row, column, inverses);
      const std::size_t end = std::min(column + Panel, n_) * n_;
      for (std::size_t line = column * n_; line < end; line += 64 / sizeof(T)) {
        for (std::size_t matrix = 0; matrix < count; ++matrix)
          __builtin_prefetch(next + matrix * each + line, 0, 2);
      }
    }
  }

 private:
  // Matrices are copied in pieces of 16 bytes, the width within which vectors shuffle cheaply.
  static constexpr std::size_t piece = std::min(lanes, 16 / sizeof(T));

  [[nodiscard]] HWY_INLINE T* at(std::size_t row, std::size_t column) const {
    const std::size_t strip = row / granule;
    return data_ + ((strip * (strip + 1) / 2 * granule + column) * granule + row % granule) * lanes;
  }

  template <class Element, class Copy>
  HWY_INLINE void for_each_piece(Element* matrix, std::size_t lane, const Copy& copy) const {
    const std::size_t n = n_;
    for (std::size_t row = 0; row < n; row += piece) {
      T* inside = at(row + lane % piece, 0) + lane / piece * piece;
      const std::size_t columns = std::min(row + piece, n);
      const auto along_row = [&](auto bytes) HWY_ATTR {
        for (std::size_t column = 0; column < columns; ++column)
          copy(matrix + column * n + row, inside + column * granule * lanes, bytes);
      };
      row + piece <= n ? along_row(std::integral_constant<std::size_t, piece * sizeof(T)>())
                       : along_row((n - row) * sizeof(T));
    }
  }

  // Turns `piece` vectors of pieces into vectors of one element from each matrix, and back.
  void transpose_pieces() const {
#if HWY_TARGET != HWY_SCALAR
    const Tag tag;
    T* const end = at(padded_, 0);
    for (T* first = data_; first < end; first += piece * lanes) {
      hn::Vec<Tag> now[piece];
      for (std::size_t i = 0; i < piece; ++i) now[i] = hn::LoadU(tag, first + i * lanes);
      for (std::size_t round = 1; round < piece; round *= 2) {
        hn::Vec<Tag> mixed[piece];
        for (std::size_t i = 0; i < piece / 2; ++i) {
          mixed[2 * i] = hn::InterleaveLower(tag, now[i], now[i + piece / 2]);
          mixed[2 * i + 1] = hn::InterleaveUpper(tag, now[i], now[i + piece / 2]);
        }
        for (std::size_t i = 0; i < piece; ++i) now[i] = mixed[i];
      }
      for (std::size_t i = 0; i < piece; ++i) hn::StoreU(now[i], tag, first + i * lanes);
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
  std::size_t n_;
  std::size_t padded_;
};

template <class T>
void factor_all(T* matrices, std::size_t n, std::size_t count, int panel, T* scratch) {
  const Interleaved<T> all(scratch, n);
  for (std::size_t first = 0; first < count; first += all.lanes) {
    const std::size_t used = std::min(all.lanes, count - first);
    const std::size_t coming = std::min(all.lanes, count - first - used);
    T* const these = matrices + first * n * n;
    all.take(these, used);
    if (panel == 1) all.template factor<1>(these + used * n * n, coming);
    if (panel == 2) all.template factor<2>(these + used * n * n, coming);
    if (panel == 4) all.template factor<4>(these + used * n * n, coming);
    all.give(these, used);
  }
}

void factor_floats(float* matrices, std::size_t n, std::size_t count, int panel, float* scratch) {
  factor_all(matrices, n, count, panel, scratch);
}

void factor_doubles(double* matrices, std::size_t n, std::size_t count, int panel, double* scratch) {
  factor_all(matrices, n, count, panel, scratch);
}

}  // namespace
}  // namespace cholesky::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
// NOLINTEND(*-avoid-c-arrays)

#if HWY_ONCE
namespace cholesky {

HWY_EXPORT(factor_floats);
HWY_EXPORT(factor_doubles);

std::size_t interleaved_bytes(std::size_t n) {
  const std::size_t padded = common::round_up(n, HWY_NAMESPACE::granule);
  return padded * (padded + HWY_NAMESPACE::granule) / 2 * 64;
}

void factor_in_lanes(float* matrices, std::size_t n, std::size_t count, int panel, float* scratch) {
  HWY_DYNAMIC_DISPATCH(factor_floats)(matrices, n, count, panel, scratch);
}

void factor_in_lanes(double* matrices, std::size_t n, std::size_t count, int panel, double* scratch) {
  HWY_DYNAMIC_DISPATCH(factor_doubles)(matrices, n, count, panel, scratch);
}

}  // namespace cholesky
#endif
