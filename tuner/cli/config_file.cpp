// Reads a TOML config file into options.
#include "tuner/cli/config_file.hpp"

#include <toml++/toml.h>

#include <algorithm>

#include "results/error.hpp"
#include "results/files.hpp"
#include "results/text.hpp"
#include "tuner/cli/option_table.hpp"

namespace tune {
namespace {

constexpr std::uint64_t max_config_bytes = 1 << 20;
// toml++ builds, and later destroys, a dotted key's tables recursively.
constexpr std::size_t max_dots_in_key = 100;

std::string key_for(const OptionSpec& option) {
  std::string key = option.name;
  std::ranges::replace(key, '-', '_');
  return key;
}

const OptionSpec* option_named(std::string key) {
  std::ranges::replace(key, '_', '-');
  const auto found = std::ranges::find(option_table(), key, &OptionSpec::name);
  return found != option_table().end() ? &*found : nullptr;
}

class ConfigReader {
 public:
  ConfigReader(const std::filesystem::path& path, Options& options) : path_(path), options_(options) {}

  void read(const toml::table& root) {
    for (const auto& [name, node] : in_file_order(root)) {
      if (name == "plugin") {
        apply_option(*option_named(name), options_, given(*node));
      } else if (name == "constraints") {
        for (const toml::node* item : items(*node))
          options_.constraints.push_back({text(*item), origin(*item)});
      } else if (name == "problem" || name == "sweep" || name == "parameters" || name == "search" ||
                 name == "tags") {
        if (!node->is_table()) throw InputError("{}: {} must be a table: [{}]", origin(*node), name, name);
        for (const auto& [key, value] : in_file_order(*node->as_table())) read_entry(name, key, *value);
      } else if (option_named(name) != nullptr) {
        throw InputError("{}: {} belongs under [{}]", origin(*node), name,
                         name == "input" ? "problem" : "search");
      } else {
        throw InputError(
            "{}: {}", origin(*node),
            unknown_name("key", name,
                         {"plugin", "constraints", "problem", "sweep", "parameters", "search", "tags"}));
      }
    }
  }

 private:
  void read_entry(const std::string& table, const std::string& key, const toml::node& node) {
    Assignment assignment{key, {}, origin(node), path_.parent_path()};
    for (const toml::node* item : items(node)) assignment.values.push_back(text(*item));
    if (table == "search") {
      read_option(key, node);
    } else if (table == "tags") {
      options_.tags[key] = text(node);
    } else if (table == "problem") {
      assignment.values = {join(assignment.values, ",")};
      options_.settings.push_back(assignment);
    } else {
      if (assignment.values.empty()) throw InputError("{}: {} has no value", origin(node), key);
      (table == "sweep" ? options_.settings : options_.parameters).push_back(assignment);
    }
  }

  void read_option(const std::string& key, const toml::node& node) {
    const OptionSpec* option = option_named(key);
    if (key == "constraints" || key == "plugin") {
      throw InputError("{}: {} belongs at the top of the file, before any [table]", origin(node), key);
    }
    if (option == nullptr) {
      std::vector<std::string> known;
      for (const OptionSpec& other : option_table()) known.push_back(key_for(other));
      throw InputError("{}: {}", origin(node), unknown_name("key", key, known));
    }
    Given whole = given(node, false);
    for (const toml::node* item : items(node)) {
      whole.text = key == "backend" && !whole.text.empty() ? whole.text + "," + text(*item) : text(*item);
      apply_option(*option, options_, whole);
    }
  }

  static std::vector<std::pair<std::string, const toml::node*>> in_file_order(const toml::table& table) {
    std::vector<std::pair<std::string, const toml::node*>> entries;
    for (const auto& [key, node] : table) entries.emplace_back(key.str(), &node);
    std::ranges::stable_sort(entries, {},
                             [](const auto& entry) { return entry.second->source().begin.line; });
    return entries;
  }

  // A single value stands for a list of one.
  static std::vector<const toml::node*> items(const toml::node& node) {
    if (!node.is_array()) return {&node};
    std::vector<const toml::node*> all;
    for (const toml::node& item : *node.as_array()) all.push_back(&item);
    return all;
  }

  [[nodiscard]] std::string origin(const toml::node& node) const {
    return fmt::format("{}:{}", path_.string(), node.source().begin.line);
  }

  [[nodiscard]] std::string text(const toml::node& node) const {
    if (node.is_string()) return node.as_string()->get();
    if (node.is_integer()) return to_string(node.as_integer()->get());
    if (node.is_floating_point()) return to_string(node.as_floating_point()->get());
    if (node.is_boolean()) return to_string(node.as_boolean()->get());
    throw InputError("{}: expected text in quotes, a number, true or false", origin(node));
  }

  [[nodiscard]] Given given(const toml::node& node, bool with_text = true) const {
    return {with_text ? text(node) : "", origin(node), path_.parent_path()};
  }

  const std::filesystem::path& path_;
  Options& options_;
};

}  // namespace

void parse_config(std::string_view text, const std::filesystem::path& path, Options& options) {
  const std::string utf8 = as_utf8(text);
  std::size_t number = 0;
  for (const std::string& line : split(utf8, '\n')) {
    ++number;
    const std::string_view key = std::string_view(line).substr(0, line.rfind('='));
    if ((line.starts_with('[') || key.size() < line.size()) &&
        std::cmp_greater(std::ranges::count(key, '.'), max_dots_in_key)) {
      throw InputError("{}:{}: keys are nested too deeply", path.string(), number);
    }
  }
  try {
    ConfigReader(path, options).read(toml::parse(utf8));
  } catch (const toml::parse_error& error) {
    throw InputError("{}:{}:{}: {}", path.string(), error.source().begin.line, error.source().begin.column,
                     printable(error.description()));
  }
}

void read_config(const std::filesystem::path& path, Options& options) {
  parse_config(read_file(path, max_config_bytes), path, options);
}

}  // namespace tune
