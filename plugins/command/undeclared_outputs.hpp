// Files that a program writes although `outputs` does not name them. They may be its results, or by-products.
#pragma once

#include "plugins/command/runner.hpp"

namespace command {

// Call it after a launch of the default configuration, whose standard output is `printed`. Unless the config
// has `outputs`, it keeps the files that a second launch repeats, and names the others in a note.
void find_undeclared_outputs(Runner& runner, std::string_view printed);

// Ends the run if the last launch did not write the kept files alike. It gives no verdict, since only the
// user knows whether they are results.
void require_same_undeclared_outputs(Runner& runner);

}  // namespace command
