// Finds each baseline run's partner among the new runs.
#pragma once

#include "results/compare/comparison.hpp"

namespace tune {

struct Pairing {
  Pair pair;  // With both sides, it is yet to be judged; otherwise it has its verdict.
  const Entry* unfinished =
      nullptr;  // A run of the series that is newer than the pair's, and did not finish.
};

std::vector<Pairing> pair_runs(const Entries& baseline, const Entries& fresh);

// Which keys of its description, or that its inputs, were edited since `before`, and how the series goes on.
std::string edit_explanation(const Header& before, const Header& after);

}  // namespace tune
