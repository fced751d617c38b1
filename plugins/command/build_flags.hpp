// What a run file may say of how a program was compiled.
#pragma once

#include "plugins/command/program.hpp"

namespace command {

struct BuildFlags {
  std::string compiler;
  std::string flags;
};

// From the steps that call a well-known compiler; empty if there are none, as with make. Placeholders stay,
// and a flag that could hold a secret or a path becomes ***.
BuildFlags build_flags_of(const std::vector<Words>& steps);

}  // namespace command
