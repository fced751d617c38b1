// Tells the harness what it must know of a program.
#include "plugins/command/opening.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "plugins/command/build_flags.hpp"
#include "plugins/command/checks.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;

// The first worker hashes the sources for all.
void declare_code(tune::Problem& problem, const Recipe& recipe) {
  fs::create_directories(problem.workspace());
  fs::permissions(problem.workspace(), fs::perms::owner_all);
  RunState state = RunState::load(problem.workspace());
  const WrittenFiles written(recipe.description.folder, recipe.name);
  if (state.source_digest.empty()) {
    state.source_hashes = hash_sources(recipe, written);
    state.source_digest = combined_hash(state.source_hashes, recipe.description.folder);
    state.save(problem.workspace());
  }
  problem.source_digest(state.source_digest);

  const auto is_used = [](const auto& file) { return file.second.is_used; };
  if (!recipe.writes_in_place && std::ranges::none_of(written.files(), is_used)) return;
  for (const fs::path& folder : program_folders(recipe)) problem.lock_folder(folder);
}

}  // namespace

std::shared_ptr<Runner> open_program(tune::Problem& problem, Recipe given) {
  auto runner = std::make_shared<Runner>(problem, std::move(given));
  const Recipe& recipe = runner->recipe();
  if (!problem.for_build()) {
    recover_files(recipe.description.folder, [&](const std::string& text) { problem.note(text); });
    declare_code(problem, recipe);
  }
  // Until a build has shown that it writes only into {dir}.
  problem.allow_building_ahead(false);
  const BuildFlags build = build_flags_of(recipe.build);
  problem.build(build.compiler, build.flags);
  declare_checks(problem, runner);
  return runner;
}

bool is_bad_input(const std::exception& error) {
  return tune::is_input_error(error) || dynamic_cast<const fs::filesystem_error*>(&error) != nullptr;
}

}  // namespace command
