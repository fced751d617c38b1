// Converts records to and from JSON. It pulls in the JSON library, so only source files include it.
#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

#include "results/error.hpp"
#include "results/records.hpp"
#include "results/text.hpp"

namespace tune {

using Json = nlohmann::ordered_json;

// Bytes that are not UTF-8 are replaced, so that no foreign text can lose a record.
inline std::string dump_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// Parses a document, and refuses one nested deeply enough to exhaust the stack later. Throws InputError.
Json parse_json(std::string_view text);

namespace codec {

template <class T>
concept Optional = std::is_same_v<T, std::optional<typename T::value_type>>;
template <class T>
concept Map = requires { typename T::mapped_type; };
template <class T>
concept List = std::is_same_v<T, std::vector<typename T::value_type>>;
template <class T>
concept Record = requires(T& record) { T::fields(record, [](const char*, auto&) {}); };

}  // namespace codec

template <class T>
Json encode(const T& value) {
  if constexpr (std::is_same_v<T, Value>) {
    return std::visit([](const auto& held) { return Json(held); }, value);
  } else if constexpr (std::is_same_v<T, Configuration>) {
    Json json{{"backend", value.backend}, {"variant", value.variant}};
    for (const auto& [name, parameter] : value.parameters) json[name] = encode(parameter);
    return json;
  } else if constexpr (std::is_enum_v<T>) {
    return Json(std::string(name_of(value)));
  } else if constexpr (codec::Optional<T>) {
    return value ? encode(*value) : Json(nullptr);
  } else if constexpr (codec::Map<T>) {
    Json json = Json::object();
    for (const auto& [name, item] : value) json[name] = encode(item);
    return json;
  } else if constexpr (codec::List<T>) {
    Json json = Json::array();
    for (const auto& item : value) json.push_back(encode(item));
    return json;
  } else if constexpr (codec::Record<T>) {
    Json json = Json::object();
    T::fields(value, [&](const char* name, const auto& field) { json[name] = encode(field); });
    return json;
  } else {
    return Json(value);
  }
}

// Missing keys keep their defaults and unknown ones are ignored, so that records can grow.
// Throws InputError.
template <class T>
void decode(const Json& json, T& value) {
  const auto expect = [&](bool holds, const char* what) {
    if (!holds) throw InputError("expected {}, found {}", what, shorten(dump_line(json), 40));
  };
  if constexpr (std::is_same_v<T, Value>) {
    expect(json.is_primitive() && !json.is_null() && !json.is_binary(), "a number, a boolean or text");
    if (json.is_string()) value = json.get<std::string>();
    if (json.is_boolean()) value = json.get<bool>();
    if (json.is_number_integer()) value = json.get<std::int64_t>();
    if (json.is_number_float()) value = json.get<double>();
  } else if constexpr (std::is_same_v<T, Configuration>) {
    expect(json.is_object() && json.contains("backend") && json.contains("variant"),
           "a backend and a variant");
    decode(json["backend"], value.backend);
    decode(json["variant"], value.variant);
    decode(json, value.parameters);
    value.parameters.erase("backend");
    value.parameters.erase("variant");
  } else if constexpr (std::is_enum_v<T>) {
    const auto names = names_of(T{});
    const auto found = json.is_string() ? std::ranges::find(names, json.get<std::string>()) : names.end();
    expect(found != names.end(), "a known name");
    value = static_cast<T>(found - names.begin());
  } else if constexpr (codec::Optional<T>) {
    value.reset();
    if (!json.is_null()) decode(json, value.emplace());
  } else if constexpr (codec::Map<T>) {
    expect(json.is_object(), "an object");
    for (const auto& item : json.items()) decode(item.value(), value[item.key()]);
  } else if constexpr (codec::List<T>) {
    expect(json.is_array(), "a list");
    for (const Json& item : json) decode(item, value.emplace_back());
  } else if constexpr (std::is_same_v<T, Interval>) {
    expect(json.is_array() && json.size() == 2, "two numbers");
    decode(json[0], value[0]);
    decode(json[1], value[1]);
  } else if constexpr (codec::Record<T>) {
    expect(json.is_object(), "an object");
    T::fields(value, [&](const char* name, auto& field) {
      const auto found = json.find(name);
      try {
        if (found != json.end()) decode(*found, field);
      } catch (const InputError& error) {
        throw InputError("{}: {}", name, error.what());
      }
    });
  } else {
    if constexpr (std::is_same_v<T, bool>) {
      expect(json.is_boolean(), "true or false");
    } else if constexpr (std::is_integral_v<T>) {
      expect(json.is_number_unsigned()
                 ? std::in_range<T>(json.get<std::uint64_t>())
                 : json.is_number_integer() && std::in_range<T>(json.get<std::int64_t>()),
             "an integer in range");
    } else if constexpr (std::is_floating_point_v<T>) {
      expect(json.is_number(), "a number");
    } else {
      expect(json.is_string(), "text");
    }
    value = json.get<T>();
  }
}

}  // namespace tune
