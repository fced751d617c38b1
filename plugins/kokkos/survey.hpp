// What a first look at the program has found. All workers of a run share it.
#pragma once

#include "plugins/kokkos/tool_runs.hpp"

namespace kokkos_plugin {

struct Survey {
  Report report;
  double program_seconds = 0;
  bool repeats_iterations = false;  // This Kokkos seems to, once a tool sets a tile.
  std::vector<std::string> notes;
};

// Whether Kokkos loops over the kernel's tiles by their count, which is what Survey::repeats_iterations
// spoils.
bool counts_tiles(const Timing& timing);

// In the reference stage: runs the program once or twice. Throws BadInput if it is no Kokkos program.
void make_survey(command::Runner& runner);

// Null until one has been made.
std::optional<Survey> load_survey(const std::filesystem::path& workspace);

}  // namespace kokkos_plugin
