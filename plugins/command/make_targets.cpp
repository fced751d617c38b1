// Reads make's data base. A file's entry is a paragraph: "target: prerequisites | order-only ones", comments,
// and the recipe's lines, which begin with a tab.
#include "plugins/command/make_targets.hpp"

#include <sstream>

#include "base/text.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;

struct Rule {
  Paths prerequisites;
  bool does_more_than_copy = false;
};
using Rules = std::map<fs::path, Rule>;

bool only_copies(const std::string& recipe_line) {
  const std::string text(tune::trim(recipe_line));
  const std::size_t start = text.find_first_not_of("@-");
  if (start == std::string::npos) return true;
  const std::string program = text.substr(start, text.find(' ', start) - start);
  if (text.find_first_of(";&|>") != std::string::npos) return false;
  return program == "echo" || program == "cp" || program == "$(CP)";
}

// Null unless the line opens an entry.
Rule* take_rule(const std::string& line, const fs::path& folder, Rules& rules) {
  const std::size_t colon = line.find(':');
  const bool sets_a_variable = line.find("= ") != std::string::npos;
  if (colon == std::string::npos || sets_a_variable) return nullptr;
  Rule& rule = rules[(folder / line.substr(0, colon)).lexically_normal()];
  std::istringstream names(line.substr(colon + 1));
  for (std::string name; names >> name && name != "|";) {
    if (name != ":") rule.prerequisites.insert((folder / name).lexically_normal());
  }
  return &rule;
}

Rules rules_in(const std::string& data_base) {
  constexpr std::string_view folder_variable = "CURDIR := ";
  Rules rules;
  fs::path folder;
  Rule* rule = nullptr;
  bool is_among_files = false;
  std::istringstream lines(data_base);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(folder_variable)) folder = line.substr(folder_variable.size());
    if (line == "# Files") is_among_files = true;
    if (line.starts_with("# files hash-table")) is_among_files = false;
    if (!is_among_files || line.starts_with('#')) continue;
    if (line.empty()) {
      rule = nullptr;
    } else if (rule == nullptr) {
      rule = take_rule(line, folder, rules);
    } else if (!only_copies(line)) {
      rule->does_more_than_copy = true;
    }
  }
  return rules;
}

void drop_with_prerequisites(const fs::path& target, Rules& rules) {
  for (std::vector<fs::path> waiting{target}; !waiting.empty();) {
    const auto rule = rules.extract(waiting.back());
    waiting.pop_back();
    if (rule.empty()) continue;
    waiting.insert(waiting.end(), rule.mapped().prerequisites.begin(), rule.mapped().prerequisites.end());
  }
}

}  // namespace

Paths derived_targets_in(const std::string& data_base) {
  Rules rules = rules_in(data_base);
  Paths makefiles;
  for (const auto& [target, rule] : rules) {
    if (tune::lower_case(target.filename().string()).ends_with("makefile")) makefiles.insert(target);
  }
  for (const fs::path& makefile : makefiles) drop_with_prerequisites(makefile, rules);
  Paths targets;
  for (const auto& [target, rule] : rules) {
    if (!rule.prerequisites.empty() && rule.does_more_than_copy) targets.insert(target);
  }
  return targets;
}

Paths derived_targets(Invocation make, const tune::Secrets& secrets) {
  // With several jobs, the data bases of several makes would be mixed.
  make.words.insert(make.words.end(), {"--dry-run", "--print-data-base", "--keep-going", "--jobs=1"});
  make.variables.emplace_back("LC_ALL=C");
  // A dry run may fail where the real one does not, and prints its data base all the same.
  run_program(make, secrets);
  return derived_targets_in(tune::read_file(make.out, UINT64_MAX));
}

}  // namespace command
