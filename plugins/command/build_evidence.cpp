// Compares what a build wrote with what launches read.
#include "plugins/command/build_evidence.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;
using common::Json;

constexpr std::uintmax_t max_searched_bytes = 1 << 30;

Paths named_by_run(const WorkerContext& context, const Json& values) {
  const Words run = expand_all(context.recipe.run, values);
  Paths paths;
  for (const std::string& word : run) {
    for (const std::string& name : {word, word.substr(word.find('=') + 1)})
      paths.insert((context.recipe.description.folder / name).lexically_normal());
  }
  if (!run.empty()) paths.insert(found_on_path(run.front()));
  std::erase_if(paths, [](const fs::path& path) {
    std::error_code missing;
    return !fs::is_regular_file(path, missing);
  });
  return paths;
}

bool is_watched(const WorkerContext& context, const fs::path& path) {
  return std::ranges::any_of(program_folders(context.recipe),
                             [&](const fs::path& folder) { return tune::is_within(path, folder); });
}

// A program that reads a variable has its name in it: in a binary, as a string of its own.
bool is_read_by_program(const std::string& variable, const Paths& files) {
  if (is_for_a_runtime(variable)) return true;
  if (variable.ends_with("FLAGS") || variable == "CC" || variable == "CXX") return false;
  return std::ranges::any_of(files, [&](const fs::path& path) {
    if (std::error_code missing; fs::file_size(path, missing) > max_searched_bytes) return false;
    const std::string bytes = tune::read_file(path, max_searched_bytes);
    const bool is_binary = bytes.find('\0') != std::string::npos;
    return bytes.find(is_binary ? variable + '\0' : variable) != std::string::npos;
  });
}

// As when the last step copies a program into {dir} that the steps before have left as it was.
bool holds_only_old_products(const WorkerContext& context, const BuildRecord& record) {
  const auto is_old_product = [&](const fs::path& file) {
    return std::ranges::any_of(context.state.products, [&](const fs::path& product) {
      std::error_code gone;
      return !record.in_tree.contains(product) && fs::file_size(product, gone) == fs::file_size(file) &&
             tune::hash_file(product) == tune::hash_file(file);
    });
  };
  return std::ranges::all_of(context.trial_folder.written(), is_old_product);
}

void require_work_done(const WorkerContext& context, const BuildRecord& record) {
  const Recipe& recipe = context.recipe;
  const bool wrote_nothing =
      record.in_tree.empty() && fs::is_empty(context.trial_folder.path()) && context.watch.is_complete();
  const bool follows_another = context.state.builds.size() > 1;
  const bool is_tracked = std::ranges::any_of(recipe.build, tracks_its_arguments);
  const bool had_to_write =
      recipe.builds_in_place ? follows_another || !is_tracked : !context.state.products.empty();
  if (!wrote_nothing || !recipe.build_is_needed || !had_to_write) return;
  common::reject(
      "the build wrote nothing, so it seems to take what another configuration built for up to date; let it "
      "always rebuild, as by a first step that cleans, or build into {{dir}}");
}

}  // namespace

Stamps stamp_named_files(const WorkerContext& context, const Json& values) {
  Stamps stamps;
  for (const fs::path& path : named_by_run(context, values)) stamps[path] = tune::file_stamp(path);
  for (const auto& [path, hash] : context.state.source_hashes) {
    if (!is_watched(context, path)) stamps[path] = tune::file_stamp(path);
  }
  return stamps;
}

void judge_build(WorkerContext& context, const Json& values, BuildRecord& record) {
  require_work_done(context, record);
  RunState& state = context.state;
  Json untracked_steps = Json::array();
  for (const Words& step : context.recipe.build) {
    if (!tracks_its_arguments(step)) untracked_steps.push_back(expand_all(step, values));
  }
  const std::string steps_hash = tune::hash_bytes(common::plain_text(untracked_steps));
  const std::string last_steps_hash = std::exchange(state.last_steps_hash, steps_hash);
  record.has_other_steps = !last_steps_hash.empty() && last_steps_hash != steps_hash;
  record.other_variables.clear();
  for (const std::string& variable : expand_all(context.recipe.variables, values)) {
    const std::string name = variable.substr(0, variable.find('='));
    const std::string hash = tune::hash_bytes(variable);
    const std::string last_hash = std::exchange(state.last_variable_hashes[name], hash);
    if (!last_hash.empty() && last_hash != hash) record.other_variables.insert(name);
  }
  // Another step may well have chosen another of the old products.
  record.made_private_products = !fs::is_empty(context.trial_folder.path()) &&
                                 (record.has_other_steps || !holds_only_old_products(context, record));
}

void require_rebuilt(const WorkerContext& context, const Json& values, const BuildRecord& record) {
  const bool differs = record.has_other_steps || !record.other_variables.empty();
  if (!differs || record.made_private_products || !context.watch.is_complete()) return;
  Paths used = named_by_run(context, values);
  for (const auto& [path, stamp] : context.state.read) used.insert(path);
  for (const auto& [product, stamp] : record.in_tree) {
    if (used.contains(product) || !is_watched(context, product)) return;
  }
  // A step may only vet a parameter that the program also gets by itself.
  const bool depends_on_build =
      context.recipe.build_is_needed ||
      std::ranges::any_of(used, [&](const fs::path& path) { return context.state.products.contains(path); });
  if (record.has_other_steps && depends_on_build)
    common::reject(
        "the build changed nothing that the program runs or reads, although its command differs from the "
        "last "
        "configuration's; let it always rebuild, as by a first step that cleans, or build into {{dir}}");
  for (const std::string& variable : record.other_variables) {
    if (is_read_by_program(variable, used)) continue;
    common::reject(
        "the build changed nothing that the program runs or reads, although {0} differs from the last "
        "configuration's. If {0} is for the build, pass it as an argument, as in cmake -DCMAKE_C_FLAGS=..., "
        R"(or build into {{dir}}. If it is for the program, write run = ["env", "{0}=...", ...])",
        variable);
  }
}

}  // namespace command
