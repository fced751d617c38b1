// Reads Kernel Tuner caches and T4 results.
//
// They are cut into entries before any is parsed: an unfinished cache lacks its closing braces and may end
// within an entry, and a whole one as a tree would take ten times its size.
#include "results/json_codec.hpp"
#include "results/tables/table.hpp"
#include "results/units.hpp"

namespace tune {
namespace {

struct Member {
  std::string_view key;  // Empty in a list.
  std::string_view value;
  bool whole;  // False if the text ends within it.
};

// Calls `visit(c, i)` for the characters outside strings, until it returns false.
template <class Visit>
void outside_strings(std::string_view text, Visit visit) {
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') quoted = !quoted;
    if (quoted && text[i] == '\\') ++i;
    if (!quoted && !visit(text[i], i)) return;
  }
}

// The members of the object or list that `text` starts with.
std::vector<Member> members_of(std::string_view text) {
  std::vector<Member> members;
  std::string_view key;
  std::size_t start = 1;
  std::int64_t depth = 0;
  const auto add = [&](std::size_t end, bool whole) {
    const std::string_view value = trim(text.substr(start, end - start));
    if (!value.empty()) members.push_back({key, value, whole});
    key = {};
    start = end + 1;
  };
  if (!text.starts_with('{') && !text.starts_with('[')) return members;
  outside_strings(text, [&](char c, std::size_t i) {
    depth += c == '{' || c == '[' ? 1 : 0;
    if (depth == 1 && c == ':') {
      key = trim(text.substr(start, i - start));
      start = i + 1;
    }
    if (depth == 1 && (c == ',' || c == '}' || c == ']')) add(i, true);
    depth -= c == '}' || c == ']' ? 1 : 0;
    return depth > 0;
  });
  if (depth > 0) add(text.size(), depth == 1 && trim(text).ends_with('}'));
  return members;
}

const Member* member_named(const std::vector<Member>& members, std::string_view quoted_key) {
  const auto found = std::ranges::find(members, quoted_key, &Member::key);
  return found != members.end() ? &*found : nullptr;
}

// Python writes NaN and Infinity, which JSON does not have.
Json parse_python_json(std::string_view text) {
  std::string mended;
  std::size_t copied = 0;
  outside_strings(text, [&](char c, std::size_t i) {
    if (i < copied || (c != 'N' && c != 'I' && c != '-')) return true;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (!text.substr(i).starts_with(word)) continue;
      mended.append(text.substr(copied, i - copied)).append("null");
      copied = i + word.size();
    }
    return true;
  });
  return parse_json(mended.append(text.substr(copied)));
}

Json field(const Json& object, const char* key) {
  return object.is_object() ? object.value(key, Json()) : Json();
}

Value parameter_value(const Json& json) {
  Value value = dump_line(json);
  if (json.is_primitive() && !json.is_null()) decode(json, value);
  return value;
}

// A failure is text such as "RuntimeFailedConfig" or, from older versions, the number 1e20.
std::optional<double> time_in(const Json& json, double to_ms) {
  const double time = parse_number(to_string(parameter_value(json))).value_or(0);
  return time * to_ms > 0 && time < 1e19 ? std::optional(time * to_ms) : std::nullopt;
}

Trial cache_row(const Json& entry, const std::vector<std::string>& names) {
  Values parameters;
  for (const std::string& name : names) {
    if (!entry.is_object() || !entry.contains(name))
      throw InputError("it lacks the parameter {}", shorten(name, 40));
    parameters[name] = parameter_value(entry[name]);
  }
  return table_row(std::move(parameters), time_in(field(entry, "time"), 1));
}

// Null for a unit that is no time. The schema's own example spells "miliseconds".
std::optional<double> milliseconds_in(const Json& unit) {
  const std::string name = unit.is_string() ? lower_case(unit.get<std::string>()) : "";
  if (name == "ms" || name.starts_with("mil")) return 1;
  if (name == "us" || name.starts_with("micro")) return 1e-3;
  if (name == "ns" || name.starts_with("nano")) return 1e-6;
  if (name == "s" || name.starts_with("second")) return 1e3;
  return std::nullopt;
}

Trial t4_row(const Json& entry, double default_to_ms) {
  const Json configuration = field(entry, "configuration");
  if (!configuration.is_object()) throw InputError("it has no configuration");
  Values parameters;
  for (const auto& item : configuration.items()) parameters[item.key()] = parameter_value(item.value());
  const Json invalidity = field(entry, "invalidity");
  if ((!invalidity.is_null() && invalidity != "correct") || field(entry, "correctness") == 0)
    return table_row(std::move(parameters), std::nullopt);
  for (const Json& measurement : field(entry, "measurements")) {
    const std::string name = lower_case(trim(to_string(parameter_value(field(measurement, "name")))));
    if (name != "time" && name != "totalduration") continue;
    return table_row(std::move(parameters),
                     time_in(field(measurement, "value"),
                             milliseconds_in(field(measurement, "unit")).value_or(default_to_ms)));
  }
  throw InputError("it is correct, but has no measurement named time or TotalDuration");
}

}  // namespace

Table parse_json_table(std::string_view text, const std::string& name) {
  const std::vector<Member> top = members_of(trim(text));
  const Member* keys = member_named(top, R"("tune_params_keys")");
  const Member* entries = member_named(top, keys != nullptr ? R"("cache")" : R"("results")");
  if (entries == nullptr)
    throw InputError(R"({} is JSON, but has neither a Kernel Tuner cache's "cache" nor T4's "results")",
                     name);
  if (keys == nullptr && !entries->whole) throw InputError("{} is truncated: its results do not end", name);
  const char* place = text.data();
  const auto parse = [&](const Member& member) {
    place = member.value.data();
    return parse_python_json(member.value);
  };
  try {
    std::vector<std::string> names;
    if (keys != nullptr) decode(parse(*keys), names);
    const Member* metadata = member_named(top, R"("metadata")");
    const double to_ms =
        metadata != nullptr ? milliseconds_in(field(parse(*metadata), "timeunit")).value_or(1) : 1;
    Table table;
    for (const Member& entry : members_of(entries->value)) {
      if (entry.whole)
        table.push_back(keys != nullptr ? cache_row(parse(entry), names) : t4_row(parse(entry), to_ms));
    }
    return table;
  } catch (const InputError& error) {
    throw InputError("{}:{}: in the entry that starts here: {}", name,
                     1 + std::count(text.data(), place, '\n'), error.what());
  }
}

}  // namespace tune
