// Reads the fields of a T1 file's objects.
#include "plugins/kernel/t1_fields.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kernel::t1 {

std::string text_of(const Json& table, const char* key, const std::string& fallback) {
  const Json& given = common::member(table, key);
  return given.is_null() ? fallback : common::plain_text(given);
}

const Json& needed(const Json& table, const char* key) {
  const Json& given = common::member(table, key);
  if (given.is_null()) common::reject("{} is missing", key);
  return given;
}

std::string one_of(const Json& table, const char* key, const std::vector<std::string>& known) {
  std::string given = text_of(table, key, known.front());
  if (std::ranges::count(known, given) > 0) return given;
  const std::string name = text_of(table, "Name");
  common::reject("the {} {}{} is not supported; it must be one of {}", key, tune::shorten(given, 40),
                 name.empty() ? "" : " of " + name, tune::join(known, ", "));
}

void add_unknown_keys(const Json& table, const common::Names& known, common::Names& unused) {
  if (!table.is_object()) return;
  for (const auto& item : table.items()) {
    if (!known.contains(item.key()) && !item.value().is_null()) unused.insert(tune::shorten(item.key(), 40));
  }
}

}  // namespace kernel::t1
