// Stores and restores the spellings of numbers.
#include "results/records/spellings.hpp"

#include <algorithm>

#include "results/records/json_codec.hpp"

namespace tune::codec {

Json spellings_in(const Values& values) {
  Json spellings;
  for (const auto& [name, value] : values) {
    if (!value.spelling().empty()) spellings[name] = value.spelling();
  }
  return spellings;
}

Json spellings_in(const Configuration& config) {
  return spellings_in(config.parameters);
}

Json spellings_in(const std::optional<Configuration>& config) {
  return config ? spellings_in(*config) : Json();
}

Json spellings_in(const std::vector<Configuration>& configs) {
  Json spellings = Json::array();
  for (const Configuration& config : configs) spellings.push_back(spellings_in(config));
  return std::ranges::all_of(spellings, &Json::is_null) ? Json() : spellings;
}

void restore_spellings(const Json& spellings, Values& values) {
  for (auto& [name, value] : values) {
    const auto spelling = spellings.find(name);
    if (spelling != spellings.end() && spelling->is_string()) value.spell_as(spelling->get<std::string>());
  }
}

void restore_spellings(const Json& spellings, Configuration& config) {
  restore_spellings(spellings, config.parameters);
}

void restore_spellings(const Json& spellings, std::optional<Configuration>& config) {
  if (config) restore_spellings(spellings, *config);
}

void restore_spellings(const Json& spellings, std::vector<Configuration>& configs) {
  if (!spellings.is_array() || spellings.size() != configs.size()) return;
  for (std::size_t i = 0; i < configs.size(); ++i) restore_spellings(spellings[i], configs[i]);
}

}  // namespace tune::codec
