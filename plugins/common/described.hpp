// For plugins whose workload a config file describes: its structured settings, parameters and placeholders.
#pragma once

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <tune/check.hpp>

#include <optional>
#include <set>

namespace tune {
class Problem;
class Variant;
}  // namespace tune

namespace common {

using Json = nlohmann::ordered_json;
using Names = std::set<std::string>;

template <class... Arguments>
[[noreturn]] void reject(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw tune::BadInput(fmt::format(format, std::forward<Arguments>(arguments)...));
}

struct Key {
  const char* name;
  const char* help;
  bool holds_words = false;  // A number in it is the text that spells it.
};

// Constants and parameters keep the spelling of their numbers. Read them through plain_text or
// without_spelling.
struct Description {
  std::filesystem::path folder;
  Json keys = Json::object();        // Those that were given.
  Json constants = Json::object();   // The settings of other names.
  Json parameters = Json::object();  // Each a list, with the default first.
};

// Declares `keys` as JSON settings, and what a config file hands over with them.
void describe_keys(tune::Settings& settings, std::span<const Key> keys);
Description read_description(const tune::Stage& stage, std::span<const Key> keys);

// Throws BadInput unless each parameter has a list of plain values.
Json checked_lists(Json parameters);
void declare_parameters(tune::Variant& variant, const Json& parameters);
// The constants, with the configuration's parameters or with the defaults.
Json values_of(const tune::ConfiguredStage& stage, const Description& description);
Json default_values(const Description& description);

// A constant that nothing uses is most likely a misspelt key. Throws BadInput.
void require_used(const Description& description, const Names& used, std::span<const Key> keys);

const Json& without_spelling(const Json& value);
// Text as it is, a number as it was spelled, and other values as JSON writes them.
std::string plain_text(const Json& value);
// Replaces each {name}, and adds it to `used`. {{name}} gives {name}; other braces stay. Throws BadInput for
// an unknown name.
std::string expand(std::string_view text, const Json& values, Names* used = nullptr);

// These throw BadInput, which names `what`. A single value stands for a list of one, and null for none.
std::vector<std::string> texts_in(const Json& list, std::string_view what);
// Null if it is missing.
const Json& member(const Json& table, const char* key);
void require_keys(const Json& table, std::string_view what, const Names& known);
// A number is relative; a table has `relative` and `absolute`.
std::optional<tune::Tolerance> tolerance_in(const Json& given);

}  // namespace common
