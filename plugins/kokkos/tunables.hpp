// A program's kernels and variables as the harness sees them: parts, with a parameter each.
#pragma once

#include "plugins/kokkos/survey.hpp"

namespace kokkos_plugin {

// The value that leaves the choice to Kokkos, or to the program.
inline constexpr const char* own_choice = "auto";

struct Tunable {
  Timing timing;
  std::string name;
  std::string parameter;            // Empty if there is nothing to choose.
  std::vector<std::string> values;  // Without own_choice.
  std::string separator;
  bool is_searched = false;
  bool is_judged_by_whole_program = false;
  bool has_equal_launches =
      false;  // Its shortest launch then stands for all, since a disturbance only adds time.
};

// Their names and parameters depend on no time, so that a later run finds its winner's again.
std::vector<Tunable> tunables_of(const Survey& survey);

// What the user should know of them.
std::vector<std::string> notes_on(const std::vector<Tunable>& tunables, const Survey& survey,
                                  const command::Recipe& recipe);

}  // namespace kokkos_plugin
