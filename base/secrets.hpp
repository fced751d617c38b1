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

  // The value of a variable. Short values count only under a name such as API_TOKEN, and paths never do.
  void add_variable(std::string_view name, std::string_view value);
  // An argument of a command, or a line of shell code. Each word in it counts that is long enough, and is no
  // plain word, number, flag or path.
  void add_argument(std::string_view argument);

  // Writes *** for each known value, also where an excerpt cuts it short, for the user and password of a URL,
  // and for what follows "token=" and its like.
  [[nodiscard]] std::string mask(std::string text) const;

 private:
  std::set<std::string> values_;
};

// Whether a variable or a setting of this name is meant for a secret.
bool names_a_secret(std::string_view name);
// Whether a setting has such a name, holds the value of a variable that has, or is a URL with a password or a
// query.
bool is_secret_setting(std::string_view name, std::string_view value);

}  // namespace tune
