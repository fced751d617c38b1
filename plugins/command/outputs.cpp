// Compares what programs write, and finds the time that they print.
#include "plugins/command/outputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <regex>

namespace command {
namespace {

// std::regex recurses once for each character.
constexpr std::size_t longest_searched_line = 2000;

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

// Takes a number off the front of `text`.
std::optional<double> take_number(std::string_view& text) {
  const std::size_t digit = text.find_first_not_of("+-.");
  if (digit > 2 || !is_digit(text[digit])) return std::nullopt;
  double value = 0;
  const auto [end, error] =
      std::from_chars(text.data() + (text[0] == '+' ? 1 : 0), text.data() + text.size(), value);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return value;
}

void skip_space(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
}

// Leaves both at the first difference; empty if there is none.
void skip_near(std::string_view& got, std::string_view& expected, const tune::Tolerance& tolerance) {
  for (skip_space(got), skip_space(expected); !got.empty() && !expected.empty();
       skip_space(got), skip_space(expected)) {
    std::string_view got_rest = got;
    std::string_view expected_rest = expected;
    const auto ours = take_number(got_rest);
    const auto theirs = take_number(expected_rest);
    if (ours && theirs &&
        std::abs(*ours - *theirs) <= tolerance.absolute + tolerance.relative * std::abs(*theirs)) {
      got = got_rest;
      expected = expected_rest;
    } else if (!ours && !theirs && got[0] == expected[0]) {
      got.remove_prefix(1);
      expected.remove_prefix(1);
    } else {
      return;
    }
  }
}

std::string excerpt(std::string_view whole, std::size_t at) {
  if (at == whole.size()) return "the end";
  const std::size_t start = std::max(whole.substr(0, at).rfind('\n') + 1, at - std::min<std::size_t>(at, 40));
  return fmt::format("'{}'", whole.substr(start, std::min(whole.find('\n', at), at + 40) - start));
}

}  // namespace

void require_same(const std::string& name, std::string_view got, std::string_view expected,
                  const std::optional<tune::Tolerance>& tolerance) {
  if (got == expected) return;
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(got, expected).in1 - got.begin());
  std::string_view got_rest = got.substr(tolerance ? 0 : same);
  std::string_view expected_rest = expected.substr(tolerance ? 0 : same);
  if (tolerance) skip_near(got_rest, expected_rest, *tolerance);
  if (got_rest.empty() && expected_rest.empty()) return;
  const std::size_t at = got.size() - got_rest.size();
  if (expected.find('\0') != std::string_view::npos)
    throw tune::Wrong(fmt::format("{} differs from the default's at byte {}", name, at));
  throw tune::Wrong(fmt::format("{}, line {}: got {}, expected {}", name,
                                1 + std::ranges::count(got.substr(0, at), '\n'), excerpt(got, at),
                                excerpt(expected, expected.size() - expected_rest.size())));
}

std::string corrupted(std::string text) {
  const bool numbers = std::ranges::any_of(text, is_digit) && text.find('\0') == std::string::npos;
  for (char& c : text)
    c = !numbers      ? static_cast<char>(c ^ 0x55)
        : is_digit(c) ? static_cast<char>('0' + (c - '0' + 5) % 10)
                      : c;
  return text.empty() ? "corrupted" : text;
}

struct TimeFinder::Pattern {
  std::regex expression;
};

TimeFinder::TimeFinder(const std::string& pattern) {
  try {
    pattern_ = std::make_shared<const Pattern>(Pattern{std::regex(pattern)});
  } catch (const std::regex_error& error) {
    throw tune::BadInput(fmt::format("time is not a regular expression: {}", error.what()));
  }
  if (pattern_->expression.mark_count() == 0)
    throw tune::BadInput(R"(time needs a group around the figure, as in time = 'took (\S+) ms')");
}

std::optional<double> TimeFinder::take_from(std::string& text) const {
  std::optional<double> figure;
  std::string kept;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    std::cmatch match;
    if (end - start <= longest_searched_line &&
        std::regex_search(text.c_str() + start, text.c_str() + end, match, pattern_->expression)) {
      const std::string group = match.str(1);
      std::string_view rest = group;
      skip_space(rest);
      figure = take_number(rest);
      kept.append(match.prefix().str()).append(match.suffix().str()).append("\n");
    } else {
      kept.append(text, start, end + 1 - start);
    }
  }
  text = std::move(kept);
  return figure;
}

}  // namespace command
