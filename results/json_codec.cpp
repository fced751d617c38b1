// Parses JSON from files that anyone may have written.
#include "results/json_codec.hpp"

namespace tune {

Json parse_json(std::string_view text) {
  constexpr int max_depth = 64;
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') quoted = !quoted;
    if (quoted && c == '\\') ++i;
    if (!quoted && (c == ']' || c == '}')) --depth;
    if (!quoted && (c == '[' || c == '{') && ++depth > max_depth) {
      throw InputError("JSON nested more than {} deep", max_depth);
    }
  }
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();  // "[json.exception.<id>] <text>"
    throw InputError("not JSON: {}", shorten(message.substr(message.find(' ') + 1), 200));
  }
}

}  // namespace tune
