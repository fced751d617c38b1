// What a worker's builds, launches and checks share.
#pragma once

#include <tune/problem.hpp>

#include "plugins/command/python_cache.hpp"
#include "plugins/command/recipe.hpp"
#include "plugins/command/sources.hpp"
#include "plugins/command/trial_folder.hpp"
#include "plugins/command/user_files.hpp"

namespace command {

struct WorkerContext {
  // It takes the user's files over, so make it only when the first trial begins.
  WorkerContext(const tune::Problem& opened, const Recipe& given)
      : problem(opened),
        recipe(given),
        workspace(std::filesystem::canonical(opened.workspace())),
        user_files(given.description.folder, workspace,
                   [&opened](const std::string& text) { opened.note(text); }),
        state(RunState::load(workspace)),
        written_files(given.description.folder, given.name),
        watch(program_folders(given), workspace),
        trial_folder(workspace / trial_folder_name),
        python_cache(workspace / "pycache") {}

  const tune::Problem& problem;
  const Recipe& recipe;
  std::filesystem::path workspace;
  UserFiles user_files;
  RunState state;
  WrittenFiles written_files;
  FileWatch watch;
  TrialFolder trial_folder;
  PythonCache python_cache;

  // As invocation_of, under the guard of the user's files.
  [[nodiscard]] Invocation invocation(const Words& words, const common::Json& values,
                                      Words variables = {no_compiled_modules}) const {
    Invocation guarded = invocation_of(recipe, words, values, std::move(variables));
    guarded.guard_lifeline = user_files.guard_lifeline();
    return guarded;
  }

  [[nodiscard]] std::filesystem::path stdout_path() const { return workspace / "stdout"; }
  [[nodiscard]] std::filesystem::path stderr_path() const { return workspace / "stderr"; }
  // The words that point to a private log of what the last launch printed.
  [[nodiscard]] std::string log() const { return logged({stdout_path(), stderr_path()}); }

  // As the user would write it.
  [[nodiscard]] std::string name_of(const std::filesystem::path& path) const {
    if (tune::is_within(path, trial_folder.path()))
      return "{dir}/" + path.lexically_relative(trial_folder.path()).string();
    return path.lexically_relative(recipe.description.folder);
  }

  // Notes that a build or a launch wrote it.
  WrittenFile& remember_written(const std::filesystem::path& path) {
    WrittenFile& file = written_files.files()[path];
    file.first_hash = state.source_hashes.contains(path) ? state.source_hashes.at(path) : "";
    file.last_stamp = tune::file_stamp(path);
    return file;
  }
};

}  // namespace command
