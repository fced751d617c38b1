// An epoch in double precision. The two products go through BLAS, a block at a time.
#include "plugins/som/reference.hpp"

#include <cblas.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/parallel.hpp"

namespace som {
namespace {

constexpr std::size_t block_rows = 1024;

// product = left right, or left right'; all are stored by rows.
void multiply(std::size_t rows, std::size_t columns, std::size_t depth, const double* left,
              const double* right, CBLAS_TRANSPOSE transpose_right, double* product) {
  const auto n = static_cast<blasint>(columns);
  const auto k = static_cast<blasint>(depth);
  const blasint right_pitch = transpose_right == CblasTrans ? k : n;
  cblas_dgemm(CblasRowMajor, CblasNoTrans, transpose_right, static_cast<blasint>(rows), n, k, 1, left, k,
              right, right_pitch, 0, product, n);
}

}  // namespace

template <class T>
std::vector<std::size_t> nearest_rows(std::span<const float> data, std::span<const std::size_t> chosen,
                                      std::span<const T> vectors, std::size_t features) {
  std::vector<double> samples(chosen.size() * features);
  for (std::size_t i = 0; i < chosen.size(); ++i)
    std::copy_n(&data[chosen[i] * features], features, &samples[i * features]);
  std::vector<std::size_t> nearest(chosen.size());
  std::vector<double> min_scores(chosen.size(), HUGE_VAL);
  std::vector<double> block;
  std::vector<double> squared_norms(block_rows);
  const std::size_t per_product = std::min(chosen.size(), 8 * block_rows);
  std::vector<double> products(per_product * block_rows);
  const std::size_t vector_count = vectors.size() / features;
  for (std::size_t first = 0; first < vector_count; first += block_rows) {
    const std::size_t rows = std::min(block_rows, vector_count - first);
    block.resize(rows * features);
    tune::parallel_for(rows, [&](std::size_t row) {
      double* vector = &block[row * features];
      std::copy_n(&vectors[(first + row) * features], features, vector);
      squared_norms[row] = std::inner_product(vector, vector + features, vector, 0.0);
    });
    for (std::size_t start = 0; start < chosen.size(); start += per_product) {
      const std::size_t count = std::min(per_product, chosen.size() - start);
      // NOLINTNEXTLINE(readability-suspicious-call-argument): the codebook's rows are the product's columns.
      multiply(count, rows, features, &samples[start * features], block.data(), CblasTrans, products.data());
      for (std::size_t i = start; i < start + count; ++i) {
        for (std::size_t row = 0; row < rows; ++row) {
          const double score = squared_norms[row] - 2 * products[(i - start) * rows + row];
          if (score < min_scores[i]) {
            min_scores[i] = score;
            nearest[i] = first + row;
          }
        }
      }
    }
  }
  return nearest;
}

template std::vector<std::size_t> nearest_rows(std::span<const float>, std::span<const std::size_t>,
                                               std::span<const float>, std::size_t);
template std::vector<std::size_t> nearest_rows(std::span<const float>, std::span<const std::size_t>,
                                               std::span<const double>, std::size_t);

UnitSums::UnitSums(const Map& map, std::span<const float> data, std::span<const std::int32_t> best_units,
                   Summand summand) {
  const std::size_t features = data.size() / best_units.size();
  std::vector<std::vector<std::size_t>> members(map.units());
  for (std::size_t sample = 0; sample < best_units.size(); ++sample)
    members[best_units[sample]].push_back(sample);
  for (int unit = 0; std::cmp_less(unit, members.size()); ++unit) {
    if (members[unit].empty()) continue;
    rows.push_back(unit / map.columns);
    columns.push_back(unit % map.columns);
    counts.push_back(static_cast<double>(members[unit].size()));
  }
  sums.resize(counts.size() * features);
  tune::parallel_for(counts.size(), [&](std::size_t i) {
    for (const std::size_t sample : members[rows[i] * map.columns + columns[i]]) {
      for (std::size_t f = 0; f < features; ++f) {
        const float value = data[sample * features + f];
        sums[i * features + f] += summand == Summand::value ? value : std::abs(value);
      }
    }
  });
}

Weighing UnitSums::weigh(const Map& map, const WeightTable<double>& table, std::size_t unit,
                         double* weights) const {
  const int row = static_cast<int>(unit) / map.columns;
  const int column = static_cast<int>(unit) % map.columns;
  double total = 0;
  double sources = 0;
  double max_count = 0;
  double min_weight = 1;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    weights[i] = table.from(row, rows[i] - row)[columns[i] - column];
    if (weights[i] == 0) continue;
    total += weights[i] * counts[i];
    sources += 1;
    max_count = std::max(max_count, counts[i]);
    min_weight = std::min(min_weight, weights[i]);
  }
  // A source's samples are summed. Then the sources are, above and below a fraction. A weight is an
  // exponential, which multiplies the roundings of its argument by that argument, until it underflows.
  constexpr double fixed_roundings = 32;
  constexpr double roundings_per_exponent = 8;
  const double exponent = -std::log(std::max<double>(min_weight, std::numeric_limits<float>::min()));
  return {.total = total,
          .roundings = fixed_roundings + max_count + 2 * sources + roundings_per_exponent * exponent};
}

UnitUpdate update_for(double total_weight) {
  const double ratio = total_weight / min_total_weight;
  if (ratio < 0.999) return UnitUpdate::kept;
  if (ratio > 1.001) return UnitUpdate::moved;
  return UnitUpdate::undecided;
}

std::vector<Weighing> update_vectors(const Map& map, const WeightTable<double>& table, const UnitSums& sums,
                                     std::span<const std::size_t> units, std::span<double> vectors) {
  const std::size_t features = vectors.size() / units.size();
  const std::size_t listed = sums.counts.size();
  const std::size_t block_units = std::min(block_rows, units.size());
  std::vector<double> weights(block_units * listed);
  std::vector<Weighing> weighings(units.size());
  std::vector<double> weighted(block_units * features);
  for (std::size_t first = 0; first < units.size(); first += block_units) {
    const std::size_t count = std::min(block_units, units.size() - first);
    tune::parallel_for(count, [&](std::size_t i) {
      weighings[first + i] = sums.weigh(map, table, units[first + i], &weights[i * listed]);
    });
    multiply(count, features, listed, weights.data(), sums.sums.data(), CblasNoTrans, weighted.data());
    for (std::size_t i = 0; i < count; ++i) {
      const std::span<double> vector = vectors.subspan((first + i) * features, features);
      const double total = weighings[first + i].total;
      const UnitUpdate update = update_for(total);
      if (update == UnitUpdate::undecided) {
        std::ranges::fill(vector, NAN);
      } else if (update == UnitUpdate::moved) {
        for (std::size_t f = 0; f < features; ++f) vector[f] = weighted[i * features + f] / total;
      }
    }
  }
  return weighings;
}

}  // namespace som
