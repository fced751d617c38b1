// Gives a trial a folder of its own with what its build made. Equal builds are made once in a run.
#pragma once

#include "plugins/command/recipe.hpp"

namespace command {

// Empties `folder` first. Throws Invalid if the build fails.
void furnish(const std::filesystem::path& folder, const Recipe& recipe, const common::Json& values,
             const std::filesystem::path& workspace);

}  // namespace command
