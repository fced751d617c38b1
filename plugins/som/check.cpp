// Judges a trained map by replaying its training in double precision.
//
// Near ties make two right trainings drift apart, so the check does not train a map of its own. It takes the
// best units that the launch recorded: each must be as near as any, and the codebook must be what they give.
// Some units are tracked in full. If the map is too large to track them all, every unit is also checked by a
// random projection.
#include "plugins/som/check.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <set>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "plugins/common/spread.hpp"
#include "plugins/som/reference.hpp"

namespace som {
namespace {

using common::spread_over;

constexpr double distance_tolerance = 1e-6;  // Relative; 16 bits or TF32 without a recheck exceed it.
constexpr double vector_tolerance = 2e-5;    // Of the feature's largest magnitude.

// In multiplications. The first is spent once, the others in every check.
constexpr double first_search_budget = 1.3e11;
constexpr double later_searches_budget = 2e10;
constexpr double updates_budget = 2e10;

// A sample whose nearest unit the reference has found.
struct Probe {
  std::size_t sample;
  std::size_t nearest_unit;
};

[[noreturn]] void report_too_far(std::size_t epoch, Probe probe, std::size_t unit, double got, double least) {
  throw tune::Wrong(fmt::format("epoch {}, sample {}: its unit {} is {:.9g} away, but unit {} only {:.9g}",
                                epoch + 1, probe.sample, unit, got, probe.nearest_unit, least));
}

// How many rows of `length` a budget can compare with `others`.
std::size_t rows_within_budget(double budget, std::size_t others, std::size_t length) {
  constexpr std::size_t min_rows = 64;
  constexpr std::size_t min_charged_length = 200;  // A short row costs more than its length.
  const double cost_per_row =
      static_cast<double>(others) * static_cast<double>(std::max(length, min_charged_length));
  return std::max(min_rows, static_cast<std::size_t>(budget / cost_per_row));
}

// Units are tracked in square patches, since the units that compete for a sample are mostly neighbours. The
// first two patches are at corners of the map.
std::vector<std::size_t> units_to_track(const Workload& workload) {
  const Map& map = workload.map;
  const double budget = updates_budget / static_cast<double>(workload.epochs.size());
  const std::size_t most =
      rows_within_budget(budget, std::min(map.units(), workload.samples), workload.features);
  if (most >= map.units()) return spread_over(map.units(), most);
  constexpr int side = 4;
  std::set<std::size_t> units;
  for (std::size_t patch = 0; units.size() < most; ++patch) {
    std::size_t centre = tune::splitmix64(patch) % map.units();
    if (patch == 0) centre = 0;
    if (patch == 1) centre = map.units() - 1;
    const int top = static_cast<int>(centre) / map.columns - 1;
    const int left = static_cast<int>(centre) % map.columns - 1;
    for (int cell = 0; cell < side * side; ++cell) {
      const int row = std::clamp(top + cell / side, 0, map.rows - 1);
      const int column = std::clamp(left + cell % side, 0, map.columns - 1);
      units.insert(row * map.columns + column);
    }
  }
  return {units.begin(), units.end()};
}

// Raises each of `magnitudes` to the largest absolute value that its feature has in `rows`.
void raise_magnitudes(std::span<const float> rows, std::vector<float>& magnitudes) {
  const std::size_t features = magnitudes.size();
  const auto per_task = common::round_up<std::size_t>(1 << 20, features);
  std::mutex mutex;
  tune::parallel_for(common::ceil_div(rows.size(), per_task), [&](std::size_t task) {
    std::vector<float> own(features);
    const std::size_t end = std::min(rows.size(), (task + 1) * per_task);
    for (std::size_t row = task * per_task; row < end; row += features) {
      for (std::size_t f = 0; f < features; ++f) own[f] = std::max(own[f], std::abs(rows[row + f]));
    }
    const std::scoped_lock lock(mutex);
    for (std::size_t f = 0; f < features; ++f) magnitudes[f] = std::max(magnitudes[f], own[f]);
  });
}

class Replay {
 public:
  Replay(const Workload& workload, std::span<const float> data, std::span<const float> start)
      : workload_(workload),
        features_(workload.features),
        data_(data),
        start_(start),
        tracked_(units_to_track(workload)),
        magnitudes_(features_, 1e-30F) {
    raise_magnitudes(data, magnitudes_);
    raise_magnitudes(start, magnitudes_);
    for (const std::size_t unit : tracked_)
      vectors_.insert(vectors_.end(), &start[unit * features_], &start[unit * features_] + features_);
    for (std::size_t f = 0; f < features_; ++f) {
      const double sign = tune::splitmix64(f) % 2 == 0 ? 1.0 : -1.0;
      direction_.push_back(sign / magnitudes_[f]);
    }
  }

  void check(std::span<const std::int32_t> best_units, std::span<const float> codebook) {
    const Map& map = workload_.map;
    std::vector<double> memory(WeightTable<double>::size_for(map));
    for (std::size_t epoch = 0; epoch < workload_.epochs.size(); ++epoch) {
      const auto units = best_units.subspan(workload_.best_units_offset(epoch), workload_.samples);
      if (epoch > 0) check_search(epoch, units);
      UnitSums sums(map, data_, units);
      update_vectors(map, {map, workload_.epochs[epoch], memory.data()}, sums, tracked_, vectors_);
      if (tracked_.size() == map.units()) continue;
      std::vector<double> projections(sums.counts.size());
      tune::parallel_for(projections.size(),
                         [&](std::size_t i) { projections[i] = project(&sums.sums[i * features_]); });
      sums.sums = std::move(projections);
      projected_sums_.push_back(std::move(sums));
    }
    check_tracked(codebook);
    if (!projected_sums_.empty()) check_projections(codebook, memory);
  }

 private:
  // One number for a whole vector, in which an error in any feature shows (Freivalds's method).
  template <class T>
  double project(const T* vector) const {
    return std::inner_product(direction_.begin(), direction_.end(), vector, 0.0);
  }

  void check_search(std::size_t epoch, std::span<const std::int32_t> units) const {
    std::vector<std::size_t> eligible;
    for (std::size_t sample = 0; sample < units.size(); ++sample) {
      if (std::ranges::binary_search(tracked_, static_cast<std::size_t>(units[sample])))
        eligible.push_back(sample);
    }
    const double budget = later_searches_budget / static_cast<double>(workload_.epochs.size());
    std::vector<std::size_t> chosen =
        spread_over(eligible.size(), rows_within_budget(budget, tracked_.size(), features_));
    for (std::size_t& sample : chosen) sample = eligible[sample];
    // The launch searched its own vectors, each of which may be off by the tolerance in every feature.
    double squared_magnitude = 0;
    for (const double magnitude : magnitudes_) squared_magnitude += magnitude * magnitude;
    const double slack = 2 * vector_tolerance * std::sqrt(squared_magnitude);
    const std::vector<std::size_t> nearest = nearest_rows<double>(data_, chosen, vectors_, features_);
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      const float* sample = &data_[chosen[i] * features_];
      const std::size_t own =
          std::ranges::lower_bound(tracked_, static_cast<std::size_t>(units[chosen[i]])) - tracked_.begin();
      const double got = distance(sample, &vectors_[own * features_], features_);
      const double least = distance(sample, &vectors_[nearest[i] * features_], features_);
      if (got > least * (1 + distance_tolerance) + slack)
        report_too_far(epoch, {.sample = chosen[i], .nearest_unit = tracked_[nearest[i]]}, tracked_[own], got,
                       least);
    }
  }

  void check_tracked(std::span<const float> codebook) const {
    for (std::size_t i = 0; i < vectors_.size(); ++i) {
      const std::size_t unit = tracked_[i / features_];
      const std::size_t f = i % features_;
      const float got = codebook[unit * features_ + f];
      if (std::abs(got - vectors_[i]) > vector_tolerance * magnitudes_[f]) {
        throw tune::Wrong(
            fmt::format("codebook, unit {}, feature {}: got {:.9g}, but its samples give {:.9g}", unit, f,
                        got, vectors_[i]));
      }
    }
  }

  // A unit's vector is from the last epoch that moved it.
  void check_projections(std::span<const float> codebook, std::vector<double>& memory) const {
    const Map& map = workload_.map;
    std::vector<std::optional<double>> expected(map.units());
    for (std::size_t epoch = projected_sums_.size(); epoch-- > 0;) {
      const WeightTable<double> table(map, workload_.epochs[epoch], memory.data());
      const UnitSums& sums = projected_sums_[epoch];
      tune::parallel_for(map.units(), [&](std::size_t unit) {
        if (expected[unit]) return;
        std::vector<double> weights(sums.counts.size());
        const double total = sums.weigh(map, table, unit, weights.data());
        const UnitUpdate update = update_for(total);
        if (update == UnitUpdate::undecided) expected[unit] = NAN;  // Which no comparison rejects.
        if (update == UnitUpdate::moved)
          expected[unit] = std::inner_product(weights.begin(), weights.end(), sums.sums.begin(), 0.0) / total;
      });
    }
    tune::parallel_for(map.units(), [&](std::size_t unit) {
      if (!expected[unit]) expected[unit] = project(&start_[unit * features_]);
      const double error = std::abs(project(&codebook[unit * features_]) - *expected[unit]);
      if (error > vector_tolerance * std::sqrt(features_))
        throw tune::Wrong(fmt::format(
            "codebook, unit {}: it is off by about {:.2g} of its features' magnitudes", unit, error));
    });
  }

  const Workload& workload_;
  std::size_t features_;
  std::span<const float> data_;
  std::span<const float> start_;
  std::vector<std::size_t> tracked_;      // Units that are replayed in full, in order.
  std::vector<double> vectors_;           // Theirs.
  std::vector<float> magnitudes_;         // The largest absolute value of each feature.
  std::vector<double> direction_;         // Of the projection: a random sign over each magnitude.
  std::vector<UnitSums> projected_sums_;  // For each epoch, unless all units are tracked.
};

}  // namespace

void declare_check(tune::Problem& problem, const Workload& workload) {
  const std::span<const float> data = problem.values(workload.data);
  const std::span<const float> start = problem.initial_values(workload.codebook);
  const std::size_t features = workload.features;
  const auto reference = [=] {
    const std::vector<std::size_t> chosen = spread_over(
        workload.samples, rows_within_budget(first_search_budget, workload.map.units(), features));
    std::vector<Probe> probes;
    for (const std::size_t unit : nearest_rows(data, chosen, start, features))
      probes.push_back({.sample = chosen[probes.size()], .nearest_unit = unit});
    return probes;
  };
  problem.check(reference, [=](tune::Outputs& outputs, std::span<const Probe> probes) {
    const std::span<const std::int32_t> units = outputs[workload.best_units];
    for (const std::int32_t& unit : units) {
      if (unit < 0 || std::cmp_greater_equal(unit, workload.map.units()))
        throw tune::Wrong(
            fmt::format("best_units[{}]: {} is no unit of the map", &unit - units.data(), unit));
    }
    for (const Probe& probe : probes) {
      const std::size_t own = units[probe.sample];
      if (own == probe.nearest_unit) continue;
      const double got = distance(&data[probe.sample * features], &start[own * features], features);
      const double least =
          distance(&data[probe.sample * features], &start[probe.nearest_unit * features], features);
      if (got > least * (1 + distance_tolerance)) report_too_far(0, probe, own, got, least);
    }
    Replay(workload, data, start).check(units, outputs[workload.codebook]);
    outputs.metric("probed_share",
                   static_cast<double>(probes.size()) / static_cast<double>(workload.samples));
  });
}

}  // namespace som
