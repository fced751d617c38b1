// Writes export tables as TOML, through toml++.
#include <toml++/toml.h>

#include <sstream>

#include "results/formats/export_table.hpp"

namespace tune {
namespace {

void insert_value(toml::table& node, const std::string& key, const Value& value) {
  std::visit([&](const auto& held) { node.insert(key, held); }, value);
}

toml::table config_node(const Configuration& config) {
  toml::table node{{"backend", config.backend}, {"variant", config.variant}};
  for (const auto& [name, value] : config.parameters) insert_value(node, name, value);
  return node;
}

toml::table row_node(const ExportRow& row, const Values& axes) {
  toml::table node{{"config", static_cast<std::int64_t>(row.config)}};
  if (!row.device.empty()) node.insert("device", row.device);
  if (row.compute_capability > 0) node.insert("compute_capability", row.compute_capability);
  toml::table problem;
  problem.is_inline(true);
  for (const auto& [name, type] : axes) insert_value(problem, name, row.sizes[problem.size()]);
  if (!problem.empty()) node.insert("problem", std::move(problem));
  return node;
}

}  // namespace

std::string winners_toml(const std::vector<ExportTable>& all) {
  toml::table root;
  for (const ExportTable& table : all) {
    toml::array configs;
    for (const Configuration& config : table.configs) configs.push_back(config_node(config));
    toml::array rows;
    for (const ExportRow& row : table.rows) rows.push_back(row_node(row, table.axes));
    root.insert(table.name, toml::table{{"configs", std::move(configs)}, {"rows", std::move(rows)}});
  }
  std::ostringstream text;
  text << "# Checked winners, from tune export. A row's config counts from 0.\n#\n";
  for (const std::string_view line : lookup_rule) text << "# " << line << '\n';
  text << '\n' << toml::toml_formatter(root, toml::format_flags::allow_unicode_strings) << '\n';
  return text.str();
}

}  // namespace tune
