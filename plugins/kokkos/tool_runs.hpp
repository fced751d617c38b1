// Runs the program with the tool library, and gathers what its processes report.
#pragma once

#include "plugins/command/runner.hpp"
#include "plugins/kokkos/tool/protocol.hpp"

namespace kokkos_plugin {

using kokkos_tool::Choice;
using kokkos_tool::Report;
using kokkos_tool::Timing;

struct ToolSettings {
  std::vector<Choice> choices;
  bool lets_kokkos_ask = false;  // Even without choices.
  bool times_kernels =
      false;  // Otherwise the program runs as in production: without choices, without the library.
  std::optional<double> limit_s;
};

struct ToolRun {
  command::Outcome outcome;
  std::optional<Report> report;  // The sum over its processes. Null if none has loaded the library.
};

// The runner must be prepared. Throws as it does.
ToolRun run_with_tool(command::Runner& runner, const ToolSettings& settings);

// Throws BadInput if the config file sets what run_with_tool does.
void require_no_other_tool(const command::Recipe& recipe);

}  // namespace kokkos_plugin
