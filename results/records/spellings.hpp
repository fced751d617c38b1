// JSON keeps a number's value alone, so a record stores unusual spellings beside the field that holds them.
// It pulls in the JSON library, so only source files include it.
#pragma once

#include <nlohmann/json.hpp>

#include <vector>

#include "results/records/configuration.hpp"

namespace tune::codec {

// Each gives the field's shape with texts for its spellings, or null if it has none.
nlohmann::ordered_json spellings_in(const Values& values);
nlohmann::ordered_json spellings_in(const Configuration& config);
nlohmann::ordered_json spellings_in(const std::optional<Configuration>& config);
nlohmann::ordered_json spellings_in(const std::vector<Configuration>& configs);

// What is no spelling of its number is ignored, so that a file cannot pass text off as a number.
void restore_spellings(const nlohmann::ordered_json& spellings, Values& values);
void restore_spellings(const nlohmann::ordered_json& spellings, Configuration& config);
void restore_spellings(const nlohmann::ordered_json& spellings, std::optional<Configuration>& config);
void restore_spellings(const nlohmann::ordered_json& spellings, std::vector<Configuration>& configs);

template <class T>
concept HoldsValues =
    requires(const nlohmann::ordered_json& json, T& field) { restore_spellings(json, field); };

inline std::string spelling_key(const char* field) {
  return std::string(field) + "_spelling";
}

}  // namespace tune::codec
