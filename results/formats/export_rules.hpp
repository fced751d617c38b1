// Applies a run's recorded constraints and conditions to one configuration, as its space did.
#pragma once

#include "results/formats/export_evidence.hpp"

namespace tune {

struct BoundRule {
  ExportRule rule;
  std::set<std::string> open_names;  // The settings and the facts of the machine that the lookup supplies.
  // False if it needs a text that the run file holds only a digest or a part of, or cannot be parsed.
  bool is_readable = true;
};

struct RuleContext {
  const Configuration& config;
  const SeriesEvidence& machine;  // Gives the GPU's limits.
  const ExportSettings& settings;
  bool leaves_capability_open = false;
};

// Null if the series has no rules, or its plugin declared no such variant.
const VariantRules* variant_rules_of(const SeriesEvidence& source, const Configuration& config);

// These leave out what does not apply, since it names a parameter or a limit that is not there.
std::vector<BoundRule> plugin_rules(const SeriesEvidence& source, const RuleContext& context);
std::vector<BoundRule> user_rules(const SeriesEvidence& source, const std::vector<std::string>& constraints,
                                  const RuleContext& context);

// At the sizes and on the machine of `series`. One that is not readable is not known to be broken.
bool is_broken_at(const BoundRule& bound, const SeriesEvidence& series);

// The settings that the series' rules name, and whose true values its run file holds.
std::set<std::string> constrained_settings(const SeriesEvidence& series);

}  // namespace tune
