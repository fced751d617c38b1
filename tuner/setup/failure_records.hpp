// The run files of calls that failed before they had one. Without them, an older run in the same folder would
// stand in for the one that was not measured.
#pragma once

#include "results/store/history.hpp"
#include "tuner/setup/options.hpp"

namespace tune {

// Writes a run of the model's series, with only the reason, where options.out says. Throws InputError.
Entry record_failed_run(const Header& model, RunKind kind, const Options& options, const std::string& reason);

// For a search that does not get as far as knowing its problem: fails each series in the folder that this
// machine made from the same config file or plugin file, except those whose newest run is `measured`. Throws
// InputError.
void record_failed_search(const Options& options, const std::vector<Run>& measured,
                          const std::string& reason);

}  // namespace tune
