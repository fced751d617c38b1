// Spreads the steps of an epoch over Kokkos's threads. Each step is a parallel loop whose tasks write
// different outputs, so the loops' ends are the only synchronisation.
#include "plugins/som/cpu/variant.hpp"

#include <tune/kokkos.hpp>

#include <algorithm>
#include <numeric>

#include "plugins/common/tasks.hpp"
#include "plugins/som/cpu/products.hpp"

namespace som {
namespace {

constexpr std::size_t centre_units = 32;  // Any point near the units will do as the centre.

// The most sources that one tile of the update can list, and room for one more that is tried and dropped.
std::size_t max_sources(const Workload& workload, bool separable) {
  const Map& map = workload.map;
  if (separable) return 1 + std::max<std::size_t>(map.rows, map.columns);
  return 1 + std::min(map.units(), workload.samples);
}

class CpuTraining {
 public:
  CpuTraining(tune::Trial& setup, const Workload& workload)
      : workload_(workload),
        units_(workload.map.units()),
        features_(workload.features),
        tile_(setup.parameter("tile")),
        chunk_(std::min(setup.parameter<std::size_t>("chunk"), common::round_up(workload.samples, max_tile))),
        separable_(workload.epochs.front().separable_on(workload.map)),
        max_sources_(max_sources(workload, separable_)),
        data_(setup[workload.data]),
        codebook_(setup[workload.codebook]) {
    const auto threads = setup.parameter<std::size_t>("threads");
    const std::size_t padded = common::round_up(units_, panel_units);
    centre_ = setup.scratch<float>("centre", features_);
    panels_ = setup.scratch<float>("panels", padded * features_ + panel_units);
    squared_norms_ = setup.scratch<float>("squared norms", padded);
    packed_ = setup.scratch<float>("packed", threads * chunk_ * features_);
    candidates_ = setup.scratch<Candidates>("candidates", threads * chunk_);
    ends_ = setup.scratch<std::uint32_t>("ends", units_ + 1);
    members_ = setup.scratch<std::uint32_t>("members", workload.samples);
    totals_ = setup.scratch<double>("totals", threads * totals_pitch());
    sums_ = setup.scratch<float>("sums", units_ * features_ + panel_units);
    counts_ = setup.scratch<float>("counts", 2 * units_);
    table_ = setup.scratch<float>("table", WeightTable<float>::size_for(workload.map));
    weights_ = setup.scratch<float>("weights", threads * max_sources_ * tile_);
    sources_ = setup.scratch<std::size_t>("sources", threads * max_sources_);
  }

  void operator()(tune::Trial& trial) const {
    for (std::size_t epoch = 0; epoch < workload_.searches(); ++epoch) {
      std::int32_t* best_units = trial[workload_.best_units] + workload_.best_units_offset(epoch);
      if (workload_.is_job) trial.progress(epoch, workload_.searches());
      trial.step("pack");
      const PackedCodebook codebook = pack_codebook();
      trial.step("search");
      search(codebook, best_units);
      if (epoch == workload_.epochs.size()) break;
      trial.step("sum");
      sum_by_unit(best_units);
      trial.step("smooth");
      update(workload_.epochs[epoch]);
    }
  }

 private:
  // Each thread's totals fill whole cache lines.
  [[nodiscard]] std::size_t totals_pitch() const {
    constexpr std::size_t cache_line_doubles = 8;
    return common::round_up(features_, cache_line_doubles);
  }

  [[nodiscard]] PackedCodebook pack_codebook() const {
    std::fill_n(centre_, features_, 0.0F);
    for (std::size_t i = 0; i < centre_units; ++i) {
      const float* unit = codebook_ + i * units_ / centre_units * features_;
      for (std::size_t f = 0; f < features_; ++f) centre_[f] += unit[f] / centre_units;
    }
    const std::size_t panels = common::ceil_div(units_, panel_units);
    common::for_each_task(panels, [&](std::size_t panel, std::size_t /*thread*/) {
      for (std::size_t i = 0; i < panel_units; ++i) {
        const std::size_t unit = panel * panel_units + i;
        const float* vector = codebook_ + std::min(unit, units_ - 1) * features_;
        double squared_norm = 0;
        for (std::size_t f = 0; f < features_; ++f) {
          const float centred = vector[f] - centre_[f];
          panels_[(panel * features_ + f) * panel_units + i] = centred;
          squared_norm += centred * centred;
        }
        squared_norms_[unit] = unit < units_ ? static_cast<float>(squared_norm) : HUGE_VALF;
      }
    });
    return {.features = features_,
            .units = units_,
            .vectors = codebook_,
            .centre = centre_,
            .panels = panels_,
            .squared_norms = squared_norms_,
            .max_norm = std::sqrt(*std::max_element(squared_norms_, squared_norms_ + units_))};
  }

  void search(const PackedCodebook& codebook, std::int32_t* best_units) const {
    const std::size_t chunks = common::ceil_div(workload_.samples, chunk_);
    common::for_each_task(chunks, [&](std::size_t chunk, std::size_t thread) {
      const std::size_t first = chunk * chunk_;
      const std::size_t count = std::min(chunk_, workload_.samples - first);
      find_best_units(codebook, tile_, data_ + first * features_, count,
                      packed_ + thread * chunk_ * features_, candidates_ + thread * chunk_,
                      best_units + first);
    });
  }

  // A counting sort. Afterwards `members_` has the samples in the order of their units, and `ends_` says
  // where each unit's end.
  void sort_by_unit(const std::int32_t* best_units) const {
    std::fill_n(ends_, units_ + 1, 0);
    for (std::size_t sample = 0; sample < workload_.samples; ++sample) ++ends_[best_units[sample] + 1];
    std::partial_sum(ends_, ends_ + units_ + 1, ends_);
    for (std::uint32_t sample = 0; sample < workload_.samples; ++sample) {
      std::uint32_t& end = ends_[best_units[sample]];
      members_[end] = sample;
      ++end;
    }
  }

  // Sorting gives each unit its samples, so that no two threads share a sum.
  void sum_by_unit(const std::int32_t* best_units) const {
    sort_by_unit(best_units);
    constexpr std::size_t per_task = 8;
    common::for_each_task(common::ceil_div(units_, per_task), [&](std::size_t task, std::size_t thread) {
      double* total = totals_ + thread * totals_pitch();
      const std::size_t end_unit = std::min(units_, (task + 1) * per_task);
      for (std::size_t unit = task * per_task; unit < end_unit; ++unit) {
        const std::size_t start = unit == 0 ? 0 : ends_[unit - 1];
        const std::span members(members_ + start, members_ + ends_[unit]);
        counts_[unit] = static_cast<float>(members.size());
        if (members.empty()) continue;
        std::fill_n(total, features_, 0.0);
        for (const std::size_t sample : members) {
          for (std::size_t f = 0; f < features_; ++f) total[f] += data_[sample * features_ + f];
        }
        std::copy_n(total, features_, sums_ + unit * features_);
      }
    });
  }

  void run_pass(const SmoothingPass& smoothing) const {
    const std::size_t lines = smoothing.map.line_count(smoothing.pass);
    const std::size_t tiles_per_line = common::ceil_div(smoothing.map.line_length(smoothing.pass), tile_);
    common::for_each_task(lines * tiles_per_line, [&](std::size_t task, std::size_t thread) {
      const auto line = static_cast<int>(task / tiles_per_line);
      const int first = static_cast<int>(task % tiles_per_line) * tile_;
      smooth(smoothing, tile_, line, first, weights_ + thread * max_sources_ * tile_,
             sources_ + thread * max_sources_);
    });
  }

  void update(const Neighbourhood& neighbourhood) const {
    const WeightTable<float> table(workload_.map, neighbourhood, table_);
    const SmoothingPass whole{.map = workload_.map,
                              .weights = &table,
                              .pass = Pass::whole_map,
                              .features = features_,
                              .sums = sums_,
                              .counts = counts_,
                              .new_sums = codebook_};
    if (!separable_) {
      run_pass(whole);
      return;
    }
    SmoothingPass rows = whole;
    rows.pass = Pass::along_row;
    rows.new_sums = panels_;  // The search has no more use for them.
    rows.new_counts = counts_ + units_;
    run_pass(rows);

    SmoothingPass columns = whole;
    columns.pass = Pass::along_column;
    columns.sums = rows.new_sums;
    columns.counts = rows.new_counts;
    run_pass(columns);
  }

  Workload workload_;
  std::size_t units_;
  std::size_t features_;
  int tile_;
  std::size_t chunk_;
  bool separable_;
  std::size_t max_sources_;
  const float* data_;
  float* codebook_;
  float* centre_;
  float* panels_;
  float* squared_norms_;
  float* packed_;
  Candidates* candidates_;
  std::uint32_t* ends_;
  std::uint32_t* members_;
  double* totals_;
  float* sums_;
  float* counts_;
  float* table_;
  float* weights_;
  std::size_t* sources_;
};

}  // namespace

void add_cpu_variant(tune::Problem& problem, const Workload& workload) {
  tune::kokkos_variant(problem, "tiled")
      .parameter("chunk", {96, 24, 48, 192, 384})
      .parameter("tile", {6, 4, 12})
      .prepare([=](tune::Trial& setup) -> tune::Launch { return CpuTraining(setup, workload); });
}

}  // namespace som
