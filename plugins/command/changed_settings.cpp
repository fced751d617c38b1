// Walks through both texts in step, a number or a character at a time.
#include "plugins/command/changed_settings.hpp"

#include <algorithm>
#include <numeric>

#include "plugins/command/printed_figure.hpp"

namespace command {
namespace {

// A value that changes in more places may be a result, such as a label that happens to equal it.
constexpr int max_places_of_a_setting = 2;

// A whole number with its fraction, or else one character.
std::string_view first_token(std::string_view text) {
  std::size_t end = 0;
  while (is_digit_at(text, end) || (end > 0 && is_digit_at(text, end + 1) && text[end] == '.')) ++end;
  return text.substr(0, std::max<std::size_t>(end, 1));
}

// The value 16 does not start the text 160.
bool starts_with_value(std::string_view text, std::string_view value) {
  if (!text.starts_with(value)) return false;
  std::size_t end = 0;
  while (end < value.size()) end += first_token(text.substr(end)).size();
  return end == value.size();
}

void skip_padding(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
}

}  // namespace

std::optional<int> count_changed_settings(std::string_view now, std::string_view by_default,
                                          const std::vector<ChangedSetting>& changes) {
  std::vector<int> places(changes.size());
  const auto skip_setting = [&] {
    for (std::size_t i = 0; i < changes.size(); ++i) {
      if (places[i] == max_places_of_a_setting || !starts_with_value(now, changes[i].now) ||
          !starts_with_value(by_default, changes[i].by_default))
        continue;
      ++places[i];
      now.remove_prefix(changes[i].now.size());
      by_default.remove_prefix(changes[i].by_default.size());
      return true;
    }
    return false;
  };
  while (true) {
    skip_padding(now);
    skip_padding(by_default);
    if (now == by_default) return std::reduce(places.begin(), places.end());
    if (skip_setting()) continue;
    const std::string_view token = first_token(now);
    if (token != first_token(by_default)) return std::nullopt;
    now.remove_prefix(token.size());
    by_default.remove_prefix(token.size());
  }
}

}  // namespace command
