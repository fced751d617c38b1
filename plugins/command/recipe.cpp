// Reads and checks a recipe.
#include "plugins/command/recipe.hpp"

#include <tune/problem.hpp>

#include <algorithm>
#include <map>

namespace command {
namespace {

using common::Json;
using common::member;
using common::reject;

Words command_in(const Json& list, const char* key) {
  if (!list.is_null() && (!list.is_array() || list.empty()))
    reject(R"({0} must be a list of arguments, such as {0} = ["./app", "--fast"]; no shell splits it)", key);
  return common::texts_in(list, key);
}

double unit_ms(const Json& given) {
  const std::map<std::string, double> units{{"ns", 1e-6}, {"us", 1e-3}, {"ms", 1}, {"s", 1e3}};
  const std::string name = given.is_null() ? "ms" : common::plain_text(given);
  if (!units.contains(name)) reject("time_unit must be ns, us, ms or s, not '{}'", name);
  return units.at(name);
}

// Finds misspelt placeholders and keys before anything runs.
void check_names(Recipe& recipe) {
  Json values = default_values(recipe.description);
  for (const char* own : {"dir", "stdout"}) {
    if (values.contains(own))
      reject("{} is the name of a placeholder, so no parameter or setting can have it", own);
  }
  values["dir"] = "";
  common::Names used;
  for (const Words& step : recipe.build) expand_all(step, values, &used);
  recipe.builds_in_place = !recipe.build.empty() && !used.contains("dir");
  for (const Words* words : {&recipe.run, &recipe.variables, &recipe.outputs})
    expand_all(*words, values, &used);
  for (const auto& parameter : recipe.description.parameters.items()) {
    if (!used.contains(parameter.key()))
      reject("the parameter {0} would change nothing: write {{{0}}} in build, run or env", parameter.key());
  }
  values["stdout"] = "";
  expand_all(recipe.check, values, &used);
  recipe.check_sees_output = used.contains("stdout") || !recipe.outputs.empty();
  require_used(recipe.description, used, keys);
}

// The files that the commands name are the code: a build's arguments or, without one, a program or script.
void name_files(const Recipe& recipe, tune::Problem& problem) {
  const std::filesystem::path& folder = recipe.description.folder;
  for (const std::string& input :
       expand_all(common::texts_in(member(recipe.description.keys, "inputs"), "inputs"),
                  recipe.description.constants))
    problem.input_file(folder / input);
  const Words program(recipe.run.begin(),
                      recipe.run.begin() + std::min<std::ptrdiff_t>(2, std::ssize(recipe.run)));
  for (const Words& words : recipe.build.empty() ? std::vector<Words>(1, program) : recipe.build) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      const bool product = (i > 0 && words[i - 1] == "-o") ||
                           std::ranges::count(recipe.outputs, words[i]) > 0 ||
                           (!recipe.build.empty() && (folder / words[i]).lexically_normal() ==
                                                         (folder / recipe.run[0]).lexically_normal());
      if (std::error_code missing; !product && is_regular_file(folder / words[i], missing))
        problem.source_file(folder / words[i]);
    }
  }
}

}  // namespace

Recipe read_recipe(tune::Problem& problem) {
  Recipe recipe{common::read_description(problem, keys)};
  const Json& given = recipe.description.keys;
  if (!given.contains("run"))
    reject("the command plugin needs a --config file with run = [...] under [problem]");
  const Json& build = member(given, "build");
  const bool several = build.is_array() && !build.empty() && build.front().is_array();
  for (const Json& step : several || build.is_null() ? build : Json::array({build}))
    recipe.build.push_back(command_in(step, "build"));
  recipe.run = command_in(member(given, "run"), "run");
  recipe.check = command_in(member(given, "check"), "check");
  recipe.outputs = common::texts_in(member(given, "outputs"), "outputs");
  if (given.contains("env") && !given["env"].is_object())
    reject(R"(env must be a table, such as env = {{ OMP_NUM_THREADS = "{{threads}}" }})");
  for (const auto& variable : member(given, "env").items())
    recipe.variables.push_back(variable.key() + "=" + common::plain_text(variable.value()));
  recipe.tolerance = common::tolerance_in(member(given, "tolerance"));
  if (recipe.tolerance && !recipe.check.empty())
    reject("a check command decides alone, so tolerance would be ignored");
  if (given.contains("time")) recipe.time_pattern = common::plain_text(given["time"]);
  recipe.time_unit_ms = unit_ms(member(given, "time_unit"));
  check_names(recipe);
  name_files(recipe, problem);
  return recipe;
}

Words expand_all(const Words& words, const Json& values, common::Names* used) {
  Words expanded;
  for (const std::string& word : words) {
    std::string text = common::expand(word, values, used);
    if (!text.empty() || word.empty()) expanded.push_back(std::move(text));
  }
  return expanded;
}

}  // namespace command
