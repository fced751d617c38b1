// Picks the compilers and their flags out of a build's steps.
#include "plugins/command/build_flags.hpp"

#include <algorithm>
#include <regex>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "plugins/command/recipe.hpp"

namespace command {
namespace {

constexpr std::size_t longest_plain_flag = 80;

bool is_compiler(const std::string& tool) {
  static const std::regex names(
      R"((cc|c\+\+|gcc|g\+\+|gfortran|clang|clang\+\+|flang|nvcc|nvc|nvc\+\+|nvfortran|hipcc|icx|icpx|ifx|mpicc|mpicxx|mpic\+\+|rustc)(-[0-9.]+)?)");
  return tool.size() < longest_plain_flag && std::regex_match(tool, names);
}

// Names are plain. Of values, only those are that come from a placeholder, a short number or the compiler's
// own vocabulary.
bool is_plain_flag(const std::string& word) {
  static const std::regex plain(
      R"(\{\w+\})"
      R"(|--?[A-Za-z][A-Za-z_+-]*([0-9][a-z0-9.]{0,7})?(=[0-9]{1,4})?(=?\{\w+\})?)"
      R"(|--?(march|mtune|mcpu|arch|gpu-architecture|gencode|std|ffp-contract|flto|fmad|ftz|prec-div|prec-sqrt)=[\w.,=+-]+)");
  return word.size() < longest_plain_flag && std::regex_match(word, plain);
}

// Where files lie has no bearing on the code.
bool names_a_file(const std::string& word) {
  return word == "-c" || word.starts_with("-o") || word.starts_with("-I") || word.starts_with("-L");
}

}  // namespace

BuildFlags build_flags_of(const std::vector<Words>& steps) {
  Words compilers;
  Words flags_of_steps;
  for (const Words& step : steps) {
    const auto compiler = step.begin() + (tool_of(step) == "ccache" && step.size() > 1 ? 1 : 0);
    if (!is_compiler(tool_of({*compiler}))) continue;
    tune::append_new(compilers, {tool_of({*compiler})});
    Words flags;
    for (const std::string& word : std::span(compiler + 1, step.end())) {
      const bool is_placeholder = word.starts_with('{') && word.ends_with('}') && word != "{dir}";
      if ((!word.starts_with('-') && !is_placeholder) || names_a_file(word)) continue;
      flags.push_back(is_plain_flag(word) ? word : "***");
    }
    if (!flags.empty()) tune::append_new(flags_of_steps, {tune::join(flags, " ")});
  }
  return {.compiler = tune::join(compilers, " and "), .flags = tune::join(flags_of_steps, " | ")};
}

}  // namespace command
