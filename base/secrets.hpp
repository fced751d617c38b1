// Takes tokens and passwords out of text that others may read.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace tune {

// Nobody can tell which value is a secret, so every value that could be one is masked.
class Secrets {
 public:
  // Knows the values of this process's environment.
  Secrets();

  // The value of a variable that a config file sets. It counts from 4 characters on, unless it is a path.
  void add_variable(std::string_view name, std::string_view value);
  // An argument of a command, or a line of shell code. Each word in it counts from 4 characters on, unless it
  // is a number, a long flag or a path, or a short lower-case word among others that is no flag's value.
  void add_argument(std::string_view argument);

  // Writes *** for each known value, also where an excerpt cuts it short, for the user and password of a URL,
  // and for what follows "token=" and its like.
  [[nodiscard]] std::string mask(std::string text) const;

 private:
  void add_inherited(std::string_view name, std::string_view value);
  void add_lines(std::string_view value);

  std::set<std::string> values_;
  std::set<std::string> short_words_;  // Masked only where they are no part of a longer word.
};

// Whether a variable or a setting of this name is meant for a secret.
bool names_a_secret(std::string_view name);
// Whether a setting has such a name, holds the value of a variable that has or an assignment to one, or is a
// URL with a password or a query.
bool is_secret_setting(std::string_view name, std::string_view value);
// For a value of the user's own that goes into commands: also any other URL, and a word that looks generated.
bool may_hold_secret(std::string_view name, std::string_view value);

}  // namespace tune
