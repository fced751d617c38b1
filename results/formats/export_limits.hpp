// Works out where a configuration may be given, from all the runs that a row stands for.
#pragma once

#include "results/formats/export_evidence.hpp"

namespace tune {

struct ScopeEvidence {
  ExportScope scope;
  std::vector<const SeriesEvidence*> members;    // Those that have a winner for it.
  std::vector<const SeriesEvidence*> witnesses;  // All that ran on its devices.
  // The runs of a program or a kernel share one config file, on whatever machine. The constraints that the
  // newest search read from it are the problem's.
  const SeriesEvidence* newest_description = nullptr;
};

struct ExportCandidate {
  Configuration config;
  const SeriesEvidence* owner = nullptr;  // Whose winner or default it is.
  bool is_default = false;
};

// Null if it may be given nowhere.
std::optional<ExportLimits> export_limits(const ExportCandidate& candidate, const ScopeEvidence& evidence,
                                          const ExportSettings& settings, const ExportNote& note);

}  // namespace tune
