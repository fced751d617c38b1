// Compares what programs write.
#include "plugins/command/outputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "base/text.hpp"

namespace command {
namespace {

constexpr std::size_t excerpt_bytes = 40;  // On each side of a difference.
constexpr std::size_t masked_bytes = 4096;

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

// Takes a number off the front of `text`.
std::optional<double> take_number(std::string_view& text) {
  const std::size_t digit = text.substr(0, 3).find_first_not_of("+-.");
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

// It is masked before it is cut, so that no part of a secret is left.
std::string excerpt(std::string_view whole, std::size_t at, const tune::Secrets& secrets) {
  if (at == whole.size()) return "the end";
  const std::size_t start = std::max(whole.substr(0, at).rfind('\n') + 1, at - std::min(at, masked_bytes));
  const std::size_t end = std::min(whole.find('\n', at), at + masked_bytes);
  const std::string line = secrets.mask(std::string(whole.substr(start, end - start)));
  const std::size_t place =
      std::min(secrets.mask(std::string(whole.substr(start, at - start))).size(), line.size());
  const std::size_t from = place - std::min(place, excerpt_bytes);
  return fmt::format("'{}'", line.substr(from, place - from + excerpt_bytes));
}

// Counted from the end, since a file's heading may have any length. Only the NaNs that arithmetic makes
// count: the others' patterns are those of small negative integers.
template <class Word>
bool has_mostly(std::string_view bytes, Word quiet_nan) {
  const auto without_sign = static_cast<Word>(~Word{0} >> 1);
  std::size_t nans = 0;
  for (std::size_t at = bytes.size() % sizeof(Word); at < bytes.size(); at += sizeof(Word)) {
    Word word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    if ((word & without_sign) == quiet_nan) ++nans;
  }
  return nans > 0 && 2 * nans >= bytes.size() / sizeof(Word);
}

}  // namespace

bool is_binary(std::string_view output) {
  return output.find('\0') != std::string_view::npos;
}

std::string first_difference(const std::string& name, std::string_view got, std::string_view expected,
                             const std::optional<tune::Tolerance>& tolerance, const tune::Secrets& secrets) {
  if (got == expected) return "";
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(got, expected).in1 - got.begin());
  std::string_view got_rest = got.substr(tolerance ? 0 : same);
  std::string_view expected_rest = expected.substr(tolerance ? 0 : same);
  if (tolerance) skip_near(got_rest, expected_rest, *tolerance);
  if (got_rest.empty() && expected_rest.empty()) return "";
  const std::size_t at = got.size() - got_rest.size();
  if (is_binary(expected)) return fmt::format("{} differs from the default's at byte {}", name, at);
  return fmt::format("{}, line {}: got {}, expected {}", name,
                     1 + std::ranges::count(got.substr(0, at), '\n'), excerpt(got, at, secrets),
                     excerpt(expected, expected.size() - expected_rest.size(), secrets));
}

std::string without_lines(std::string text, const LineNumbers& ignored) {
  if (ignored.empty()) return text;
  std::vector<std::string> lines = tune::split(text, '\n');
  for (const std::size_t line : ignored) {
    if (line < lines.size()) lines[line].clear();
  }
  return tune::join(lines, "\n");
}

NumbersAndRest split_numbers(std::string_view text) {
  NumbersAndRest parts;
  for (skip_space(text); !text.empty(); skip_space(text)) {
    if (const std::optional<double> number = take_number(text)) {
      parts.numbers.push_back(*number);
      parts.rest += '#';
    } else {
      parts.rest += text.front();
      text.remove_prefix(1);
    }
  }
  return parts;
}

// Whole numbers are mostly labels, such as an iteration's, and an infinity may be a result, such as a
// distance.
bool is_mostly_nan(std::string_view output) {
  if (is_binary(output))
    return has_mostly(output, std::uint32_t{0x7FC00000}) || has_mostly(output, std::uint64_t{0x7FF8} << 48);
  constexpr std::string_view separators = " \t\r\n,;:=()[]{}|\"'+-";
  std::size_t nans = 0;
  std::size_t infinities = 0;
  std::size_t integers = 0;
  std::size_t fractions = 0;
  for (std::size_t start = 0, end = 0; start < output.size(); start = end + 1) {
    end = std::min(output.find_first_of(separators, start), output.size());
    const std::string_view word = output.substr(start, end - start);
    if (word == "nan" || word == "NaN" || word == "NAN" || word == "nan.") ++nans;
    if (word == "inf" || word == "Inf" || word == "INF" || word == "Infinity") ++infinities;
    if (!word.empty() && is_digit(word.front()))
      ++(word.find_first_of(".eE") < word.size() - 1 ? fractions : integers);
  }
  if (integers + fractions == 0) return nans + infinities > 0;
  return nans > 0 && nans >= fractions && 10 * nans >= integers;
}

std::vector<std::string> corruptions_of(const std::string& output) {
  if (output.empty()) return {"corrupted"};
  std::string digits = output;
  std::string all = output;
  const bool is_text = !is_binary(output);
  for (std::size_t i = 0; i < output.size(); ++i) {
    if (is_text && is_digit(output[i])) {
      digits[i] = all[i] = static_cast<char>('0' + (output[i] - '0' + 5) % 10);
    } else if (!is_text) {
      all[i] = static_cast<char>(output[i] ^ 0x55);
    } else if (std::isspace(static_cast<unsigned char>(output[i])) == 0) {
      all[i] = output[i] == 'q' ? 'z' : 'q';
    }
  }
  if (digits == output) return {all};
  return {digits, all};
}

}  // namespace command
