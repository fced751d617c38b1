// The private record of the runs that this user made. A run file is data, and anyone may have written it, so
// only this record lets a run start a program or load a library without a flag.
#pragma once

#include "results/records/records.hpp"

namespace tune {

// Its paths are absolute.
struct OwnRun {
  std::string host_id;
  std::string problem_hash;
  std::string plugin_path;
  std::string config_file;
  std::string matrix_file;
  Values settings;  // All but the description that a config file gave.
  TUNE_FIELDS(host_id, problem_hash, plugin_path, config_file, matrix_file, settings)
};

// Throws InputError.
void remember_own_run(const Header& header, OwnRun run);
// Null unless this user made the run, and its host and problem are still the ones that it had then.
std::optional<OwnRun> find_own_run(const Header& header);

}  // namespace tune
