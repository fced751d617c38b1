// A private folder for the modules that Python compiles during launches. With the user's __pycache__, a time
// would depend on what happens to lie there. Python also trusts a compiled module whose source has the same
// size and second, as two configurations' may.
#pragma once

#include "plugins/command/file_watch.hpp"
#include "plugins/command/recipe.hpp"

namespace command {

class PythonCache {
 public:
  explicit PythonCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // What a launch needs in its environment. Nothing if the recipe forbids Python to write compiled modules.
  [[nodiscard]] Words variables(const Recipe& recipe) const;

  // Removes the modules whose source is gone, has changed since, or is among `rewritten`. Returns the rest.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  Paths drop_stale(const Paths& rewritten = {}) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace command
