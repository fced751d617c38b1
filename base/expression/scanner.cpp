// Reads an expression's text token by token, and shows where in it an error lies.
#include "base/expression/scanner.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/expression/big_integer.hpp"
#include "base/expression/expression.hpp"

namespace tune::expression {
namespace {

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

bool starts_utf8_character(unsigned char byte) {
  return (byte & 0xC0) != 0x80;
}

std::size_t count_characters(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_utf8_character));
}

}  // namespace

void fail_at(std::string_view text, std::size_t position, std::string_view problem) {
  constexpr std::size_t context_bytes = 100;  // On each side.
  std::size_t first = position - std::min(position, context_bytes);
  std::size_t last = std::min(position + context_bytes, text.size());
  while (first > 0 && !starts_utf8_character(text[first])) --first;
  while (last < text.size() && !starts_utf8_character(text[last])) ++last;

  std::string shown = first > 0 ? "..." : "";
  shown += text.substr(first, position - first);
  const std::string indent(count_characters(shown), ' ');
  shown += text.substr(position, last - position);
  if (last < text.size()) shown += "...";
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  const std::size_t column = count_characters(text.substr(0, position)) + 1;
  throw InputError("column {}: {}\n  {}\n  {}^", column, problem, shown, indent);
}

Scanner::Scanner(std::string_view text) : text_(text) {
  advance(0);
}

void Scanner::advance(std::size_t length) {
  previous_token_ = text_.substr(next_, length);
  next_ = std::min(text_.find_first_not_of(" \t\r\n", next_ + length), text_.size());
}

bool Scanner::at_word() const {
  return !at_end() && !at_literal() && is_word_character(text_[next_]);
}

bool Scanner::at_literal() const {
  return text_.substr(next_, 1).find_first_of("0123456789.'\"") == 0;
}

bool Scanner::at(std::string_view sign) const {
  return text_.substr(next_).starts_with(sign);
}

bool Scanner::accept(std::string_view token) {
  const std::string_view rest = text_.substr(next_);
  if (!rest.starts_with(token)) return false;
  const bool word_goes_on =
      is_word_character(token.back()) && rest.size() > token.size() && is_word_character(rest[token.size()]);
  if (word_goes_on) return false;
  advance(token.size());
  return true;
}

void Scanner::expect(std::string_view token) {
  if (!accept(token)) fail_expecting(fmt::format("'{}'", token));
}

std::string_view Scanner::read_word() {
  if (!at_word()) fail_expecting("a name");
  const std::string_view rest = text_.substr(next_);
  advance(static_cast<std::size_t>(std::ranges::find_if_not(rest, is_word_character) - rest.begin()));
  return previous_token_;
}

Value Scanner::read_literal() {
  const bool quoted = text_[next_] == '\'' || text_[next_] == '"';
  return quoted ? read_text() : read_number();
}

Value Scanner::read_text() {
  const std::size_t closing = text_.find(text_[next_], next_ + 1);
  if (closing == std::string_view::npos) fail(next_, "this quote is never closed");
  std::string text(text_.substr(next_ + 1, closing - next_ - 1));
  advance(closing + 1 - next_);
  return Value::text(std::move(text));
}

// Underscores may group the digits.
Value Scanner::read_integer(std::size_t prefix_length, std::string_view digits, int base) {
  const std::string_view rest = text_.substr(next_ + prefix_length);
  std::string written(rest.substr(0, rest.find_first_not_of(digits)));
  if (written.empty() || written.ends_with('_')) fail(next_, "this number lacks a digit");
  advance(prefix_length + written.size());
  std::erase(written, '_');
  return parse_integer(written, base);
}

Value Scanner::read_number() {
  if (at("0x") || at("0X")) return read_integer(2, "0123456789abcdefABCDEF_", 16);
  if (at("0o") || at("0O")) return read_integer(2, "01234567_", 8);
  if (at("0b") || at("0B")) return read_integer(2, "01_", 2);
  const std::string_view rest = text_.substr(next_);
  double real = 0;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), real);
  if (error != std::errc()) fail(next_, "this is not a number in range");
  const std::string_view written(rest.data(), end);
  if (written.find_first_not_of("0123456789") == std::string_view::npos)
    return read_integer(0, "0123456789_", 10);
  advance(written.size());
  return Value::real(real);
}

void Scanner::fail(std::size_t position, std::string_view problem) const {
  fail_at(text_, position, problem);
}

void Scanner::fail_expecting(std::string_view expected) const {
  // These are no reserved words here, since a parameter may well be called lambda.
  if (previous_token_ == "lambda" || previous_token_ == "import") {
    fail(static_cast<std::size_t>(previous_token_.data() - text_.data()),
         fmt::format("{} is not supported", previous_token_));
  }
  if (at("=")) fail(next_, "write == to compare");
  fail(next_, fmt::format("expected {}", expected));
}

}  // namespace tune::expression
