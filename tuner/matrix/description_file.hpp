// Carries a cell's commands, and other settings that may hold secrets, to the machine that runs it. On a
// command line every user of that machine could read them.
#pragma once

#include "tuner/setup/options.hpp"

namespace tune {

struct CellDescription {
  std::string config_file;
  std::string matrix_file;
  std::string matrix_problem;
  std::map<std::string, std::string> settings;
  TUNE_FIELDS(config_file, matrix_file, matrix_problem, settings)
};

std::string description_text(const CellDescription& description);
// Throws InputError.
void read_description(const std::filesystem::path& path, Options& options);

}  // namespace tune
