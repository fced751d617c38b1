// Reads an expression's text token by token.
#pragma once

#include "base/expression/value.hpp"

namespace tune::expression {

// Space between tokens is skipped. Errors are thrown by fail_at.
class Scanner {
 public:
  explicit Scanner(std::string_view text);

  // Where the next token starts.
  [[nodiscard]] std::uint32_t position() const { return static_cast<std::uint32_t>(next_); }
  [[nodiscard]] bool at_end() const { return next_ == text_.size(); }
  [[nodiscard]] bool at_word() const;
  [[nodiscard]] bool at_literal() const;
  [[nodiscard]] bool at(std::string_view sign) const;

  // Passes `token` if it is next. A word must end where `token` does; a sign need not, so try `<=` before
  // `<`.
  bool accept(std::string_view token);
  void expect(std::string_view token);
  std::string_view read_word();
  // A number, or text in quotes.
  Value read_literal();

  [[noreturn]] void fail(std::size_t position, std::string_view problem) const;
  // For a token that does not belong here.
  [[noreturn]] void fail_expecting(std::string_view expected) const;

 private:
  void advance(std::size_t length);
  Value read_text();
  Value read_number();
  Value read_integer(std::size_t prefix_length, std::string_view digits, int base);

  std::string_view text_;
  std::size_t next_ = 0;
  std::string_view previous_token_;
};

}  // namespace tune::expression
