// What the runs of one problem on one machine establish: what may ship, what failed, and what was allowed.
#pragma once

#include "results/formats/export_table.hpp"

namespace tune {

struct SeriesEvidence {
  Entries finished;               // Oldest first.
  const Entry* newest = nullptr;  // The last of those or, without any, the last unfinished run.
  Values sizes;                   // Its value for each axis of the table.

  // Passed the final checks: the winner, or the default that it ties with, and the GPU's best if the CPU won.
  std::vector<Trial> winners;
  std::optional<Configuration> default_config;
  Trials outcomes;  // Without measurements. A failure stands until the configuration is shown to be mended.
  bool default_failed = false;  // The newest run had no reference, which a program's default must give.

  std::optional<SpaceRules> rules;
  // The newest. Without rules, its summary is all that is known of the space.
  const Entry* search = nullptr;

  // What status_of has found, since a configuration that was not tried is compared with every one that was.
  mutable std::map<Configuration, std::optional<Status>> found_statuses;

  [[nodiscard]] const Header& header() const { return newest->run.header; }
  // Null if it was not tried.
  [[nodiscard]] std::optional<Status> status_of(const Configuration& config) const;
  [[nodiscard]] bool saw_fail(const Configuration& config) const {
    return status_of(config).value_or(Status::ok) != Status::ok;
  }
};

// `series` is oldest first, and may hold unfinished runs.
SeriesEvidence evidence_of(const Entries& series, const ReadWhole& read);

// The value by which a lookup finds the run: for a path its last name, and "" if there is no such setting.
Value lookup_setting(const Header& header, const std::string& name);

// Whether `config`, as the series ran it, is one for a GPU, or with `is_gpu` false for a CPU.
bool runs_on_processor(const SeriesEvidence& series, const Configuration& config, bool is_gpu);
// Those that its GPU, or its CPU, belongs to.
std::vector<ExportScope> scopes_of(const SeriesEvidence& series, bool is_gpu);
// Empty without a GPU.
Values gpu_limits_of(const SeriesEvidence& series);

}  // namespace tune
