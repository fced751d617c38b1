// Reads Kernel Tuner caches and T4 results.
//
// They are cut into entries before any is parsed: an unfinished cache lacks its closing braces and may end
// within an entry, and a whole one as a tree would take ten times its size.
#include "results/formats/recordings/json_rows.hpp"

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
    if (!value.empty()) members.push_back({.key = key, .value = value, .whole = whole});
    key = {};
    start = end + 1;
  };
  if (!text.starts_with('{') && !text.starts_with('[')) return members;
  outside_strings(text, [&](char c, std::size_t i) {
    const bool closes = c == '}' || c == ']';
    if (c == '{' || c == '[') ++depth;
    if (depth == 1 && c == ':') {
      key = trim(text.substr(start, i - start));
      start = i + 1;
    }
    if (depth == 1 && (c == ',' || closes)) add(i, true);
    if (closes) --depth;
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

// From the members that are small; those of a file that ends within one are lost.
Provenance provenance_of(const std::vector<Member>& members) {
  Json facts = Json::object();
  for (const char* key : {"kernel_name", "device_name", "problem_size", "problem", "problem_spelling"}) {
    const Member* member = member_named(members, fmt::format("\"{}\"", key));
    if (member != nullptr && member->whole) facts[key] = parse_python_json(member->value);
  }
  return provenance_in(facts);
}

}  // namespace

Recording parse_json_recording(std::string_view text, const std::string& name) {
  const std::vector<Member> top = members_of(trim(text));
  const Member* keys = member_named(top, R"("tune_params_keys")");
  const bool is_cache = keys != nullptr;
  const Member* entries = member_named(top, is_cache ? R"("cache")" : R"("results")");
  if (entries == nullptr)
    throw InputError(R"({} is JSON, but has neither a Kernel Tuner cache's "cache" nor T4's "results")",
                     name);
  if (!is_cache && !entries->whole) throw InputError("{} is truncated: its results do not end", name);
  const char* place = text.data();
  const auto parse = [&](const Member& member) {
    place = member.value.data();
    return parse_python_json(member.value);
  };
  try {
    std::vector<std::string> names;
    if (is_cache) decode(parse(*keys), names);
    const Member* metadata = member_named(top, R"("metadata")");
    const Json t4_metadata = metadata != nullptr ? parse(*metadata) : Json();
    const std::vector<Member> facts = metadata != nullptr ? members_of(metadata->value) : top;
    Recording recording{.format = is_cache ? "Kernel Tuner cache" : "T4", .provenance = provenance_of(facts)};
    const Member* objective = member_named(top, R"("objective")");
    if (objective != nullptr && objective->whole) add_objectives(parse(*objective), recording);
    for (const Member& member : members_of(entries->value)) {
      if (!member.whole) {
        recording.notes.push_back(name + " ends within an entry, which is left out");
      } else if (is_cache) {
        add_cache_entry(parse(member), names, recording);
      } else {
        add_t4_entry(parse(member), t4_metadata, recording);
      }
    }
    return recording;
  } catch (const InputError& error) {
    throw InputError("{}:{}: in the entry that starts here: {}", name,
                     1 + std::count(text.data(), place, '\n'), error.what());
  }
}

}  // namespace tune
