// Near ties make two right trainings drift apart, so the check does not train a map of its own. It follows
// the best units that the launch recorded: each must be as near as any, and the codebook must be what they
// give.
#include "plugins/som/check.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <set>

#include "plugins/common/parallel.hpp"
#include "plugins/common/random.hpp"
#include "plugins/som/reference.hpp"

namespace som {
namespace {

using common::spread_over;

constexpr double distance_tolerance = 1e-6;  // Relative; 16 bits or TF32 without a recheck exceed it.
constexpr double vector_tolerance = 2e-5;    // Of the feature's largest size.

// Multiplications. The first is spent once, the others in every check.
constexpr double first_search_budget = 1.3e11;
constexpr double later_searches_budget = 2e10;
constexpr double updates_budget = 2e10;

struct Probe {
  std::size_t sample;
  std::size_t nearest_unit;
};

[[noreturn]] void report_too_far(std::size_t epoch, Probe probe, std::size_t unit, double got, double least) {
  throw tune::Wrong(fmt::format("epoch {}, sample {}: its unit {} is {:.9g} away, but unit {} only {:.9g}",
                                epoch + 1, probe.sample, unit, got, probe.nearest_unit, least));
}

// How many rows of `length` a budget can compare with `others`. A short row costs more than its length.
std::size_t affordable(double budget, std::size_t others, std::size_t length) {
  const double each = static_cast<double>(others) * static_cast<double>(std::max<std::size_t>(length, 200));
  return std::max<std::size_t>(64, static_cast<std::size_t>(budget / each));
}

// In patches, since a sample's rivals are mostly neighbours; the first two are corners.
std::vector<std::size_t> units_to_watch(const Map& map, std::size_t most) {
  if (most >= map.units()) return spread_over(map.units(), most);
  constexpr int side = 4;
  std::set<std::size_t> units;
  for (std::size_t patch = 0; units.size() < most; ++patch) {
    const auto centre =
        static_cast<int>(patch < 2 ? patch * (map.units() - 1) : common::splitmix64(patch) % map.units());
    for (int cell = 0; cell < side * side; ++cell) {
      units.insert(std::clamp(centre / map.columns + cell / side - 1, 0, map.rows - 1) * map.columns +
                   std::clamp(centre % map.columns + cell % side - 1, 0, map.columns - 1));
    }
  }
  return {units.begin(), units.end()};
}

// To the largest size that each feature has in `rows`.
void raise_sizes(std::span<const float> rows, std::vector<float>& sizes) {
  const std::size_t features = sizes.size();
  const auto per_task = common::round_up<std::size_t>(1 << 20, features);
  std::mutex mutex;
  common::in_parallel(common::ceil_div(rows.size(), per_task), [&](std::size_t task) {
    std::vector<float> own(features);
    for (std::size_t row = task * per_task; row < std::min(rows.size(), (task + 1) * per_task);
         row += features) {
      for (std::size_t f = 0; f < features; ++f) own[f] = std::max(own[f], std::abs(rows[row + f]));
    }
    const std::scoped_lock lock(mutex);
    for (std::size_t f = 0; f < features; ++f) sizes[f] = std::max(sizes[f], own[f]);
  });
}

class Replay {
 public:
  Replay(const Workload& workload, std::span<const float> data, std::span<const float> start)
      : workload_(workload),
        features_(workload.features),
        data_(data),
        start_(start),
        watched_(units_to_watch(workload.map,
                                affordable(updates_budget / static_cast<double>(workload.epochs.size()),
                                           std::min(workload.map.units(), workload.samples), features_))),
        sizes_(features_, 1e-30F) {
    raise_sizes(data, sizes_);
    raise_sizes(start, sizes_);
    for (const std::size_t unit : watched_)
      vectors_.insert(vectors_.end(), &start[unit * features_], &start[unit * features_] + features_);
    for (std::size_t f = 0; f < features_; ++f)
      direction_.push_back((common::splitmix64(f) % 2 == 0 ? 1.0 : -1.0) / sizes_[f]);
  }

  void follow(std::span<const std::int32_t> best_units, std::span<const float> codebook) {
    const Map& map = workload_.map;
    std::vector<double> memory(WeightTable<double>::size_for(map));
    for (std::size_t epoch = 0; epoch < workload_.epochs.size(); ++epoch) {
      const auto units = best_units.subspan(workload_.first_unit_of(epoch), workload_.samples);
      if (epoch > 0) check_search(epoch, units);
      UnitSums sums(map, data_, units);
      update_vectors(map, {map, workload_.epochs[epoch], memory.data()}, sums, watched_, vectors_);
      if (watched_.size() == map.units()) continue;
      std::vector<double> shadows(sums.counts.size());
      common::in_parallel(shadows.size(),
                          [&](std::size_t i) { shadows[i] = shadow_of(&sums.sums[i * features_]); });
      sums.sums = std::move(shadows);
      shadow_sums_.push_back(std::move(sums));
    }
    check_watched(codebook);
    if (!shadow_sums_.empty()) check_shadows(codebook, memory);
  }

 private:
  // One number for a whole vector, in which an error in any feature shows (Freivalds's method).
  template <class T>
  double shadow_of(const T* vector) const {
    return std::inner_product(direction_.begin(), direction_.end(), vector, 0.0);
  }

  void check_search(std::size_t epoch, std::span<const std::int32_t> units) const {
    std::vector<std::size_t> eligible;
    for (std::size_t sample = 0; sample < units.size(); ++sample) {
      if (std::ranges::binary_search(watched_, static_cast<std::size_t>(units[sample])))
        eligible.push_back(sample);
    }
    std::vector<std::size_t> chosen = spread_over(
        eligible.size(), affordable(later_searches_budget / static_cast<double>(workload_.epochs.size()),
                                    watched_.size(), features_));
    for (std::size_t& sample : chosen) sample = eligible[sample];
    // The launch searched its own rounded vectors.
    const double slack = 2 * vector_tolerance *
                         std::sqrt(std::inner_product(sizes_.begin(), sizes_.end(), sizes_.begin(), 0.0,
                                                      std::plus(), [](double a, double b) { return a * b; }));
    const std::vector<std::size_t> nearest = nearest_rows<double>(data_, chosen, vectors_, features_);
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      const float* sample = &data_[chosen[i] * features_];
      const std::size_t own =
          std::ranges::lower_bound(watched_, static_cast<std::size_t>(units[chosen[i]])) - watched_.begin();
      const double got = distance(sample, &vectors_[own * features_], features_);
      const double least = distance(sample, &vectors_[nearest[i] * features_], features_);
      if (got > least * (1 + distance_tolerance) + slack)
        report_too_far(epoch, {chosen[i], watched_[nearest[i]]}, watched_[own], got, least);
    }
  }

  void check_watched(std::span<const float> codebook) const {
    for (std::size_t i = 0; i < vectors_.size(); ++i) {
      const std::size_t unit = watched_[i / features_];
      const std::size_t f = i % features_;
      if (const float got = codebook[unit * features_ + f];
          std::abs(got - vectors_[i]) > vector_tolerance * sizes_[f]) {
        throw tune::Wrong(
            fmt::format("codebook, unit {}, feature {}: got {:.9g}, but its samples give {:.9g}", unit, f,
                        got, vectors_[i]));
      }
    }
  }

  // A unit's vector is from the last epoch that moved it.
  void check_shadows(std::span<const float> codebook, std::vector<double>& memory) const {
    const Map& map = workload_.map;
    std::vector<std::optional<double>> expected(map.units());
    for (std::size_t epoch = shadow_sums_.size(); epoch-- > 0;) {
      const WeightTable<double> table(map, workload_.epochs[epoch], memory.data());
      const UnitSums& sums = shadow_sums_[epoch];
      common::in_parallel(map.units(), [&](std::size_t unit) {
        if (expected[unit]) return;
        std::vector<double> weights(sums.counts.size());
        const double total = sums.weigh(map, table, unit, weights.data());
        if (fate_of(total) == Fate::either) expected[unit] = NAN;
        if (fate_of(total) == Fate::moved)
          expected[unit] = std::inner_product(weights.begin(), weights.end(), sums.sums.begin(), 0.0) / total;
      });
    }
    common::in_parallel(map.units(), [&](std::size_t unit) {
      const double wanted = expected[unit] ? *expected[unit] : shadow_of(&start_[unit * features_]);
      const double off = std::abs(shadow_of(&codebook[unit * features_]) - wanted);
      if (off > vector_tolerance * std::sqrt(features_))
        throw tune::Wrong(
            fmt::format("codebook, unit {}: it is off by about {:.2g} of its features' sizes", unit, off));
    });
  }

  const Workload& workload_;
  std::size_t features_;
  std::span<const float> data_;
  std::span<const float> start_;
  std::vector<std::size_t> watched_;  // Units that are followed in full, in order.
  std::vector<double> vectors_;       // Theirs.
  std::vector<float> sizes_;
  std::vector<double> direction_;
  std::vector<UnitSums> shadow_sums_;  // For each epoch, unless all units are watched.
};

}  // namespace

void declare_check(tune::Problem& problem, const Workload& workload) {
  const std::span<const float> data = problem.values(workload.data);
  const std::span<const float> start = problem.initial_values(workload.codebook);
  const std::size_t features = workload.features;
  const auto reference = [=] {
    const std::vector<std::size_t> chosen =
        spread_over(workload.samples, affordable(first_search_budget, workload.map.units(), features));
    std::vector<Probe> probes;
    for (const std::size_t unit : nearest_rows(data, chosen, start, features))
      probes.push_back({chosen[probes.size()], unit});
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
    Replay(workload, data, start).follow(units, outputs[workload.codebook]);
    outputs.metric("probed_share",
                   static_cast<double>(probes.size()) / static_cast<double>(workload.samples));
  });
}

}  // namespace som
