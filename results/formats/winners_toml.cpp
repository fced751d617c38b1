// Writes shipments as TOML.
#include "results/formats/shipment.hpp"
#include "results/records/json_codec.hpp"

namespace tune {
namespace {

// JSON's values are TOML's too, but for one character.
std::string toml_value(const Value& value) {
  return replace_all(dump_line(encode(value)), "\x7f", "\\u007f");
}

std::string toml_key(const std::string& name) {
  const auto bare = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  return !name.empty() && std::ranges::all_of(name, bare) ? name : toml_value(name);
}

}  // namespace

std::string winners_toml(const std::vector<Shipment>& all) {
  std::string text = "# Checked winners, from tune export. A row's config counts from 0.\n#\n";
  for (const std::string_view line : lookup_rule) text += fmt::format("# {}\n", line);
  for (const Shipment& shipment : all) {
    for (const Configuration& config : shipment.configs) {
      text += fmt::format("\n[[{}.configs]]\nbackend = {}\nvariant = {}\n", toml_key(shipment.name),
                          toml_value(config.backend), toml_value(config.variant));
      for (const auto& [name, value] : config.parameters)
        text += toml_key(name) + " = " + toml_value(value) + '\n';
    }
    for (const ShippedRow& row : shipment.rows) {
      text += fmt::format("\n[[{}.rows]]\n", toml_key(shipment.name));
      if (!row.device.empty()) text += "device = " + toml_value(row.device) + '\n';
      if (row.compute_capability > 0)
        text += fmt::format("compute_capability = {}\n", row.compute_capability);
      auto size = row.sizes.begin();
      for (const auto& axis : shipment.axes)
        text += "problem." + toml_key(axis.first) + " = " + toml_value(*size++) + '\n';
      text += fmt::format("config = {}\n", row.config);
    }
  }
  return text;
}

}  // namespace tune
