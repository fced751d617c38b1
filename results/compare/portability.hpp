// What each machine's winner costs on the others, and which one configuration would serve them all.
#pragma once

#include "results/compare/comparison.hpp"

namespace tune {

struct Cost {
  std::optional<Status> status;  // Null if it was not measured on that machine.
  double ratio = 0;              // If ok: its time over that of the machine's own winner.
  bool screened = false;         // From a brief timing.
};

struct CostRow {
  std::string winner_of;  // Empty for the compromise.
  Configuration config;
  std::vector<Cost> costs;  // By machine.

  // Null unless it is ok everywhere.
  [[nodiscard]] std::optional<double> worst() const;
};

struct Portability {
  Entries machines;   // The newest run of each that has a winner.
  SharedClock clock;  // Of all the costs.
  std::vector<CostRow> winners;
  // Among all configurations that passed on every machine, the one with the best worst case.
  std::optional<CostRow> compromise;
};

// The runs of each case. Where a GPU's configuration has won, the machines without a GPU are a group of their
// own, since they cannot run it.
std::vector<Entries> cost_groups(const Entries& entries);

// `runs` are those of one case, oldest first. A machine's times come from its newest search and the last few
// benches after it, as far as they used its newest binary.
Portability portability_of(const Entries& runs, const ReadWhole& read);

}  // namespace tune
