// A parsed TOML file.
#include "tuner/cli/toml_file.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "results/records/json_codec.hpp"

namespace tune {
namespace {

// toml++ builds, and later destroys, a dotted key's tables recursively.
constexpr std::size_t max_dots_in_key = 100;

}  // namespace

TomlFile::TomlFile(std::string_view text, std::filesystem::path path) : path_(std::move(path)) {
  const std::string utf8 = as_utf8(text);
  std::size_t number = 0;
  for (const std::string& line : split(utf8, '\n')) {
    ++number;
    const std::string_view key = std::string_view(line).substr(0, line.rfind('='));
    if ((line.starts_with('[') || key.size() < line.size()) &&
        std::cmp_greater(std::ranges::count(key, '.'), max_dots_in_key)) {
      throw InputError("{}:{}: keys are nested too deeply", path_.string(), number);
    }
  }
  try {
    root_ = toml::parse(utf8);
  } catch (const toml::parse_error& error) {
    throw InputError("{}:{}:{}: {}", path_.string(), error.source().begin.line, error.source().begin.column,
                     printable(error.description()));
  }
}

std::string TomlFile::origin(const toml::node& node) const {
  return fmt::format("{}:{}", path_.string(), node.source().begin.line);
}

std::string TomlFile::text(const toml::node& node) const {
  if (node.is_string()) return node.as_string()->get();
  if (node.is_integer()) return to_string(node.as_integer()->get());
  if (node.is_floating_point()) return to_string(node.as_floating_point()->get());
  if (node.is_boolean()) return to_string(node.as_boolean()->get());
  throw InputError("{}: expected text in quotes, a number, true or false", origin(node));
}

std::vector<std::string> TomlFile::texts(const toml::node& node) const {
  std::vector<std::string> all;
  for (const toml::node* item : items(node)) all.push_back(text(*item));
  return all;
}

// NOLINTNEXTLINE(misc-no-recursion): toml++ and max_dots_in_key bound the depth.
std::string TomlFile::json(const toml::node& node) const {
  std::vector<std::string> parts;
  if (node.is_array()) {
    for (const toml::node* item : items(node)) parts.push_back(json(*item));
    return "[" + join(parts, ",") + "]";
  }
  if (node.is_table()) {
    for (const auto& [key, value] : in_file_order(*node.as_table()))
      parts.push_back(dump_line(key) + ":" + json(*value));
    return "{" + join(parts, ",") + "}";
  }
  return node.is_string()           ? dump_line(text(node))
         : node.is_floating_point() ? dump_line(node.as_floating_point()->get())
                                    : text(node);
}

const toml::table& TomlFile::table(const toml::node& node, const std::string& name) const {
  if (!node.is_table()) throw InputError("{}: {} must be a table: [{}]", origin(node), name, name);
  return *node.as_table();
}

std::vector<std::pair<std::string, const toml::node*>> in_file_order(const toml::table& table) {
  std::vector<std::pair<std::string, const toml::node*>> entries;
  for (const auto& [key, node] : table) entries.emplace_back(key.str(), &node);
  std::ranges::stable_sort(entries, {}, [](const auto& entry) {
    return std::pair(entry.second->source().begin.line, entry.second->source().begin.column);
  });
  return entries;
}

std::vector<const toml::node*> items(const toml::node& node) {
  if (!node.is_array()) return {&node};
  std::vector<const toml::node*> all;
  for (const toml::node& item : *node.as_array()) all.push_back(&item);
  return all;
}

}  // namespace tune
