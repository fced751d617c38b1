// A parsed TOML file.
#include "tuner/cli/toml_file.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "results/records/json_codec.hpp"

namespace tune {
namespace {

// toml++ builds, and later destroys, a dotted key's tables recursively.
constexpr std::size_t max_dots_in_key = 100;

std::vector<std::string> first_bytes_by_line(std::string_view utf8) {
  std::vector<std::string> lines(1);
  for (const char byte : utf8) {
    const bool continues_character = (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
    if (!continues_character) lines.back() += byte;
    if (byte == '\n') lines.emplace_back();
  }
  return lines;
}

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
  lines_ = first_bytes_by_line(without_byte_order_mark(utf8));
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

// Without the underscores and the plus sign, which other programs do not read.
std::string TomlFile::real_as_written(const toml::node& node) const {
  const toml::source_position start = node.source().begin;
  const std::string_view rest = std::string_view(lines_.at(start.line - 1)).substr(start.column - 1);
  std::string written(rest.substr(0, rest.find_first_not_of("0123456789+-._eE")));
  std::erase(written, '_');
  Value real = node.as_floating_point()->get();
  real.spell_as(std::string_view(written).substr(written.starts_with('+') ? 1 : 0));
  return to_string(real);
}

std::string TomlFile::text(const toml::node& node) const {
  if (node.is_string()) return node.as_string()->get();
  if (node.is_integer()) return to_string(node.as_integer()->get());
  if (node.is_floating_point()) return real_as_written(node);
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
  // JSON has no inf or nan.
  const bool is_text = node.is_string() || !std::isfinite(node.value_or(0.0));
  return is_text ? dump_line(text(node)) : text(node);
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
