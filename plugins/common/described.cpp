// Structured settings, parameters and placeholders.
#include "plugins/common/described.hpp"

#include <fmt/ranges.h>
#include <tune/variant.hpp>

#include <algorithm>

#include "base/json_members.hpp"
#include "base/json_numbers.hpp"

namespace common {
namespace {

// No file can have this key, since JSON is UTF-8.
constexpr const char* spelled_key = "\xFF";

bool is_name(std::string_view text) {
  const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !text.empty() && std::ranges::all_of(text, in_word) && (text[0] < '0' || text[0] > '9');
}

// A number that is not written as JSON would write it is a pair of the number and its spelling.
Json spelled(const Json& number, const std::string& spelling) {
  return spelling == number.dump() ? number : Json{{spelled_key, Json::array({number, spelling})}};
}

bool is_spelled(const Json& value) {
  return value.is_object() && value.contains(spelled_key);
}

// `text` is a table of lists.
Json spelled_lists(const std::string& text) {
  Json lists = checked_lists(Json::parse(text));
  for (const tune::JsonMember& list : tune::json_members(text)) {
    Json values = Json::array();
    for (const tune::JsonMember& item : tune::json_members(list.value)) {
      const Json value = Json::parse(item.value);
      values.push_back(value.is_number() ? spelled(value, std::string(item.value)) : value);
    }
    lists[Json::parse(list.key).get<std::string>()] = std::move(values);
  }
  return lists;
}

// A text stays in `given`, which must outlive the result.
tune_value to_abi(const Json& given) {
  const Json& value = without_spelling(given);
  if (value.is_string()) return {.kind = TUNE_TEXT, .text = value.get_ref<const std::string&>().c_str()};
  if (value.is_boolean()) return {.kind = TUNE_BOOLEAN, .integer = value.get<bool>() ? 1 : 0};
  if (value.is_number_float()) return {.kind = TUNE_REAL, .real = value.get<double>()};
  return {.kind = TUNE_INTEGER, .integer = value.get<std::int64_t>()};
}

Json from_abi(const tune_value& value) {
  if (value.kind == TUNE_BOOLEAN) return value.integer != 0;
  if (value.kind >= TUNE_TEXT) return value.text;
  if (value.kind == TUNE_INTEGER)
    return value.text != nullptr ? spelled(value.integer, value.text) : Json(value.integer);
  return spelled(value.real, value.text != nullptr ? value.text : tune::real_text(value.real));
}

}  // namespace

void describe_keys(tune::Settings& settings, std::span<const Key> keys) {
  for (const Key& key : keys) settings.json(key.name, key.help);
  settings.json("parameters", "From the file's [parameters]");
  settings.add("folder", std::filesystem::path(), "What paths are relative to: the file's folder");
  settings.add("name", "", "For tables: the file's name");
  settings.add("*", 0, "");
}

Description read_description(const tune::Stage& stage, std::span<const Key> keys) {
  Description description{stage.setting<std::filesystem::path>("folder")};
  if (description.folder.empty()) description.folder = std::filesystem::current_path();
  description.constants = Json::parse(stage.settings_json());
  const auto take = [&](const char* name) {
    const std::string text = description.constants.value(name, "");
    description.constants.erase(name);
    return text.empty() ? "null" : text;
  };
  for (const Key& key : keys) {
    const std::string text = take(key.name);
    if (text == "null") continue;
    description.keys[key.name] = Json::parse(key.holds_words ? tune::with_quoted_numbers(text) : text);
  }
  if (const std::string text = take("parameters"); text != "null")
    description.parameters = spelled_lists(text);
  for (const char* name : {"folder", "name"}) description.constants.erase(name);
  for (const auto& constant : description.constants.items()) {
    if (constant.value().is_number())
      constant.value() = from_abi(stage.setting<tune_value>(constant.key().c_str()));
  }
  for (const auto& parameter : description.parameters.items()) {
    if (description.constants.contains(parameter.key()))
      reject("{} is both a setting and a parameter", parameter.key());
  }
  return description;
}

Json checked_lists(Json parameters) {
  if (!parameters.is_object()) reject("parameters must be a table of lists");
  for (const auto& parameter : parameters.items()) {
    const Json& values = parameter.value();
    if (!values.is_array() || values.empty() || !std::ranges::all_of(values, &Json::is_primitive) ||
        std::ranges::any_of(values, &Json::is_null))
      reject("the parameter {} needs a list of plain values", parameter.key());
  }
  return parameters;
}

void declare_parameters(tune::Variant& variant, const Json& parameters) {
  for (const auto& parameter : parameters.items()) {
    std::vector<tune_value> values;
    for (const Json& value : parameter.value()) values.push_back(to_abi(value));
    variant.parameter(parameter.key().c_str(), values);
  }
}

Json default_values(const Description& description) {
  Json values = description.constants;
  for (const auto& parameter : description.parameters.items())
    values[parameter.key()] = parameter.value().front();
  return values;
}

Json values_of(const tune::ConfiguredStage& stage, const Description& description) {
  Json values = description.constants;
  for (const auto& parameter : description.parameters.items()) {
    const std::string& name = parameter.key();
    values[name] = from_abi(stage.parameter<tune_value>(name.c_str()));
  }
  return values;
}

void require_used(const Description& description, const Names& used, std::span<const Key> keys) {
  std::vector<const char*> known;
  for (const Key& key : keys) known.push_back(key.name);
  for (const auto& constant : description.constants.items()) {
    if (!used.contains(constant.key()))
      reject("the setting {} is used nowhere, and is none of: {}", constant.key(), fmt::join(known, ", "));
  }
}

const Json& without_spelling(const Json& value) {
  return is_spelled(value) ? value[spelled_key][0] : value;
}

std::string plain_text(const Json& value) {
  if (is_spelled(value)) return value[spelled_key][1];
  return value.is_string() ? value.get<std::string>()
                           : value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string expand(std::string_view text, const Json& values, Names* used) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::size_t end = text[i] == '{' ? text.find('}', i) : std::string_view::npos;
    const std::string name(end != std::string_view::npos ? text.substr(i + 1, end - i - 1) : "");
    // ${HOME} is a shell's.
    if (!is_name(name) || (result.ends_with('$') && !values.contains(name))) {
      result += text[i];
    } else if (i > 0 && text[i - 1] == '{' && text.substr(end).starts_with("}}")) {
      result += name + '}';
      i = end + 1;
    } else {
      std::vector<std::string> known;
      for (const auto& value : values.items()) known.push_back(value.key());
      if (!values.contains(name))
        reject("{{{0}}} in '{1}' is none of: {2}; for the braces themselves, write {{{{{0}}}}}", name, text,
               fmt::join(known, ", "));
      result += plain_text(values[name]);
      if (used != nullptr) used->insert(name);
      i = end;
    }
  }
  return result;
}

std::vector<std::string> texts_in(const Json& list, std::string_view what) {
  std::vector<std::string> texts;
  for (const Json& item : list) {
    if (item.is_structured() || list.is_object()) reject("{} must be a list of texts or numbers", what);
    texts.push_back(plain_text(item));
  }
  return texts;
}

const Json& member(const Json& table, const char* key) {
  static const Json missing;
  const auto found = table.find(key);
  return found != table.end() ? *found : missing;
}

void require_keys(const Json& table, std::string_view what, const Names& known) {
  if (!table.is_object()) reject("{} must be a table", what);
  for (const auto& item : table.items()) {
    if (!known.contains(item.key()))
      reject("{} has the key {}, which is none of: {}", what, item.key(), fmt::join(known, ", "));
  }
}

std::optional<tune::Tolerance> tolerance_in(const Json& given) {
  if (given.is_null()) return std::nullopt;
  const Json table = given.is_object() ? given : Json{{"relative", given}};
  require_keys(table, "tolerance", {"relative", "absolute"});
  for (const Json& value : table) {
    if (!value.is_number() || value.get<double>() < 0)
      reject("a tolerance must be a number from 0 up, not {}", plain_text(value));
  }
  return tune::Tolerance{table.value("relative", 0.0), table.value("absolute", 0.0)};
}

}  // namespace common
