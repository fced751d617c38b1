// A parsed TOML file that can say where its values stand. Only source files include this.
#pragma once

#include <toml++/toml.h>

#include "tuner/setup/options.hpp"

namespace tune {

// Everything here throws InputError, which names the file and the line.
class TomlFile {
 public:
  TomlFile(std::string_view text, std::filesystem::path path);

  [[nodiscard]] const toml::table& root() const { return root_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path folder() const { return path_.parent_path(); }
  // "file.toml:3"
  [[nodiscard]] std::string origin(const toml::node& node) const;

  // Of a string, a number or a boolean. A real is spelled as in the file, and an integer in decimal digits.
  [[nodiscard]] std::string text(const toml::node& node) const;
  [[nodiscard]] std::vector<std::string> texts(const toml::node& node) const;
  // Any value; tables keep the order of the file.
  [[nodiscard]] std::string json(const toml::node& node) const;
  [[nodiscard]] const toml::table& table(const toml::node& node, const std::string& name) const;

 private:
  [[nodiscard]] std::string real_as_written(const toml::node& node) const;

  std::filesystem::path path_;
  std::vector<std::string> lines_;  // With one byte for each character, as toml++ counts columns.
  toml::table root_;
};

std::vector<std::pair<std::string, const toml::node*>> in_file_order(const toml::table& table);
// A single value stands for a list of one.
std::vector<const toml::node*> items(const toml::node& node);

// `table` holds what a config file does; `own_keys` are left to the caller.
void read_config_table(const TomlFile& file, const toml::table& table, Options& options,
                       const std::vector<std::string>& own_keys = {});

}  // namespace tune
