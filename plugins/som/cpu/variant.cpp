// Spreads the steps of an epoch over Kokkos's threads.
#include "plugins/som/cpu/variant.hpp"

#include <tune/kokkos.hpp>

#include <algorithm>
#include <numeric>

#include "plugins/common/tasks.hpp"
#include "plugins/som/cpu/products.hpp"

namespace som {
namespace {

constexpr std::size_t centre_units = 32;  // Any point near the units will do as the centre.

class CpuTraining {
 public:
  CpuTraining(tune::Trial& setup, const Workload& workload)
      : workload_(workload),
        units_(workload.map.units()),
        features_(workload.features),
        tile_(setup.parameter("tile")),
        chunk_(std::min(setup.parameter<std::size_t>("chunk"), common::round_up(workload.samples, max_tile))),
        separable_(workload.epochs.front().separable_on(workload.map)),
        max_sources_(1 + (separable_ ? std::max<std::size_t>(workload.map.rows, workload.map.columns)
                                     : std::min(units_, workload.samples))),
        data_(setup[workload.data]),
        codebook_(setup[workload.codebook]) {
    const auto threads = setup.parameter<std::size_t>("threads");
    const std::size_t padded = common::round_up(units_, panel_units);
    centre_ = setup.scratch<float>("centre", features_);
    panels_ = setup.scratch<float>("panels", padded * features_ + panel_units);
    squares_ = setup.scratch<float>("squares", padded);
    packed_ = setup.scratch<float>("packed", threads * chunk_ * features_);
    lists_ = setup.scratch<Shortlist>("lists", threads * chunk_);
    ends_ = setup.scratch<std::uint32_t>("ends", units_ + 1);
    members_ = setup.scratch<std::uint32_t>("members", workload.samples);
    totals_ = setup.scratch<double>("totals", threads * common::round_up<std::size_t>(features_, 8));
    sums_ = setup.scratch<float>("sums", units_ * features_ + panel_units);
    counts_ = setup.scratch<float>("counts", 2 * units_);
    table_ = setup.scratch<float>("table", WeightTable<float>::size_for(workload.map));
    weights_ = setup.scratch<float>("weights", threads * max_sources_ * tile_);
    sources_ = setup.scratch<std::size_t>("sources", threads * max_sources_);
  }

  void operator()(tune::Trial& trial) const {
    for (std::size_t epoch = 0; epoch < workload_.searches(); ++epoch) {
      std::int32_t* best_units = trial[workload_.best_units] + workload_.first_unit_of(epoch);
      if (workload_.is_job) trial.progress(epoch, workload_.searches());
      trial.step("pack");
      const PackedSearch search = pack_codebook();
      trial.step("search");
      common::for_each_task(common::ceil_div(workload_.samples, chunk_),
                            [&](std::size_t task, std::size_t thread) {
                              find_best_units(search, tile_, data_ + task * chunk_ * features_,
                                              std::min(chunk_, workload_.samples - task * chunk_),
                                              packed_ + thread * chunk_ * features_, lists_ + thread * chunk_,
                                              best_units + task * chunk_);
                            });
      if (epoch == workload_.epochs.size()) break;
      trial.step("sum");
      add_up(best_units);
      trial.step("smooth");
      update(workload_.epochs[epoch]);
    }
  }

 private:
  [[nodiscard]] PackedSearch pack_codebook() const {
    std::fill_n(centre_, features_, 0.0F);
    for (std::size_t i = 0; i < centre_units; ++i) {
      const float* unit = codebook_ + i * units_ / centre_units * features_;
      for (std::size_t f = 0; f < features_; ++f) centre_[f] += unit[f] / centre_units;
    }
    common::for_each_task(common::ceil_div(units_, panel_units), [&](std::size_t panel,
                                                                     std::size_t /*thread*/) {
      for (std::size_t i = 0; i < panel_units; ++i) {
        const std::size_t unit = panel * panel_units + i;
        const float* vector = codebook_ + std::min(unit, units_ - 1) * features_;
        double square = 0;
        for (std::size_t f = 0; f < features_; ++f) {
          const float centred = panels_[(panel * features_ + f) * panel_units + i] = vector[f] - centre_[f];
          square += centred * centred;
        }
        squares_[unit] = unit < units_ ? static_cast<float>(square) : HUGE_VALF;
      }
    });
    return {features_,
            units_,
            codebook_,
            centre_,
            panels_,
            squares_,
            std::sqrt(*std::max_element(squares_, squares_ + units_))};
  }

  // A counting sort gives each unit its samples, so that no two threads share a sum.
  void add_up(const std::int32_t* best_units) const {
    std::fill_n(ends_, units_ + 1, 0);
    for (std::size_t sample = 0; sample < workload_.samples; ++sample) ++ends_[best_units[sample] + 1];
    std::partial_sum(ends_, ends_ + units_ + 1, ends_);
    for (std::uint32_t sample = 0; sample < workload_.samples; ++sample)
      members_[ends_[best_units[sample]]++] = sample;
    constexpr std::size_t per_task = 8;
    common::for_each_task(common::ceil_div(units_, per_task), [&](std::size_t task, std::size_t thread) {
      double* total = totals_ + thread * common::round_up<std::size_t>(features_, 8);
      for (std::size_t unit = task * per_task; unit < std::min(units_, (task + 1) * per_task); ++unit) {
        const std::span members(members_ + (unit == 0 ? 0 : ends_[unit - 1]), members_ + ends_[unit]);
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

  void run_pass(const SmoothingPass& pass) const {
    const bool down = pass.pass == Pass::along_column;
    const std::size_t tiles = common::ceil_div(down ? pass.map.rows : pass.map.columns, tile_);
    common::for_each_task(
        tiles * (down ? pass.map.columns : pass.map.rows), [&](std::size_t task, std::size_t thread) {
          smooth(pass, tile_, static_cast<int>(task / tiles), static_cast<int>(task % tiles) * tile_,
                 weights_ + thread * max_sources_ * tile_, sources_ + thread * max_sources_);
        });
  }

  void update(const Neighbourhood& neighbourhood) const {
    const Map& map = workload_.map;
    const WeightTable<float> table(map, neighbourhood, table_);
    if (!separable_) {
      run_pass({map, &table, Pass::whole_map, features_, sums_, counts_, codebook_, nullptr});
      return;
    }
    // The search has no more use for its panels.
    run_pass({map, &table, Pass::along_row, features_, sums_, counts_, panels_, counts_ + units_});
    run_pass({map, &table, Pass::along_column, features_, panels_, counts_ + units_, codebook_, nullptr});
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
  float* squares_;
  float* packed_;
  Shortlist* lists_;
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
