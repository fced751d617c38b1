// Learns and masks values that could be secrets.
#include "base/secrets.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <vector>

#include "base/system.hpp"
#include "base/text.hpp"

namespace tune {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t least_secret = 8;
constexpr std::size_t least_named_secret = 4;
constexpr std::string_view mask_text = "***";
constexpr std::string_view word_ends = " \t\r\n\"'`&;,<>|(){}[]\\";

using Marks = std::vector<bool>;  // For each byte of a text: whether it is to be masked.

bool is_letter_or_digit(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0;
}

// The path's first folder must exist, since a base64 token may start with a slash too.
bool is_absolute_path(std::string_view value) {
  std::error_code missing;
  return value.starts_with('/') && value.find('/', 1) != 1 &&
         std::filesystem::is_directory(value.substr(0, value.find_first_of("/:", 1)), missing);
}

bool is_number(std::string_view value) {
  return value.find_first_not_of("0123456789.e+-") == npos;
}

// As "--threads", "build/app" or "app.cpp".
bool is_plain_word(std::string_view word) {
  if (word.starts_with("--") || word.starts_with("./") || word.starts_with("../")) return true;
  const std::size_t dot = word.rfind('.');
  const bool has_extension = dot != npos && word.size() - dot <= 5 && word.find("://") == npos;
  const bool is_short_lower_case =
      word.size() < 2 * least_secret && word.find_first_not_of("abcdefghijklmnopqrstuvwxyz_-/") == npos;
  return has_extension || is_short_lower_case || is_number(word) || is_absolute_path(word);
}

void mark(Marks& marks, std::size_t start, std::size_t end) {
  for (std::size_t at = start; at < std::min(end, marks.size()); ++at) marks[at] = true;
}

// Also a part of at least `least_secret` bytes that reaches the value's start or end, and is a word of its
// own.
void mark_value(std::string_view text, std::string_view value, Marks& marks) {
  const std::size_t part = std::min(least_secret, value.size());
  for (std::size_t at = text.find(value.substr(0, part)); at != npos;
       at = text.find(value.substr(0, part), at + 1)) {
    std::size_t length = part;
    while (length < value.size() && at + length < text.size() && text[at + length] == value[length]) ++length;
    const bool is_cut =
        at + length == text.size() || text[at + length] == '\'' || text.substr(at + length).starts_with("..");
    if (length == value.size() || is_cut) mark(marks, at, at + length);
  }
  const std::string_view tail = value.substr(value.size() - part);
  for (std::size_t at = text.find(tail); at != npos; at = text.find(tail, at + 1)) {
    std::size_t start = at;
    for (std::size_t left = value.size() - part; left > 0 && start > 0 && text[start - 1] == value[left - 1];
         --left)
      --start;
    if (start == 0 || text[start - 1] == '\'') mark(marks, start, at + part);
  }
}

void mark_url_passwords(std::string_view text, Marks& marks) {
  for (std::size_t at = text.find("://"); at != npos; at = text.find("://", at + 1)) {
    const std::size_t start = at + 3;
    const std::string_view authority = text.substr(start, text.find_first_of("/ \n'\"", start) - start);
    if (const std::size_t sign = authority.rfind('@'); sign != npos) mark(marks, start, start + sign);
  }
}

void mark_assignments(std::string_view text, Marks& marks) {
  for (std::size_t at = text.find('='); at != npos; at = text.find('=', at + 1)) {
    std::size_t name = at;
    while (name > 0 && (is_letter_or_digit(text[name - 1]) || text[name - 1] == '_' || text[name - 1] == '-'))
      --name;
    const std::string_view value = text.substr(at + 1, text.find_first_of(word_ends, at + 1) - at - 1);
    if (names_a_secret(text.substr(name, at - name)) && value.size() >= least_named_secret &&
        !is_number(value))
      mark(marks, at + 1, at + 1 + value.size());
  }
}

}  // namespace

bool names_a_secret(std::string_view name) {
  const std::string lower = lower_case(name);
  const auto endings = {"token",       "secret",      "password",    "passwd",    "passphrase", "credential",
                        "credentials", "auth",        "apikey",      "api_key",   "api-key",    "access_key",
                        "secret_key",  "private_key", "license_key", "signature", "_pass",      "_pwd"};
  return std::ranges::any_of(endings, [&](const char* ending) { return lower.ends_with(ending); });
}

bool is_secret_setting(std::string_view name, std::string_view value) {
  if (value.size() < least_named_secret) return false;
  if (names_a_secret(name)) return true;
  if (const std::size_t url = value.find("://"); url != npos && value.find_first_of("@?", url) != npos)
    return true;
  return std::ranges::any_of(environment_variables(), [&](const auto& variable) {
    return names_a_secret(variable.first) && variable.second.size() >= least_secret &&
           value.find(variable.second) != npos;
  });
}

Secrets::Secrets() {
  // These say where and as whom a process runs, which redaction deals with, or are of use in a message.
  const std::set<std::string_view> plain{"USER",   "LOGNAME", "HOSTNAME",    "LANG",
                                         "LC_ALL", "TERM",    "TUNE_COMMIT", "_"};
  for (const auto& [name, value] : environment_variables()) {
    if (!plain.contains(name)) add_variable(name, value);
  }
}

void Secrets::add_variable(std::string_view name, std::string_view value) {
  const bool is_named = names_a_secret(name) && value.size() >= least_named_secret;
  if (!is_named && (value.size() < least_secret || is_absolute_path(value))) return;
  // A key of several lines is printed line by line.
  for (const std::string& line : split(value, '\n')) {
    if (line.size() >= std::min(least_secret, value.size())) values_.insert(line);
  }
  if (value.find_first_of(" :") != npos) add_argument(value);
}

void Secrets::add_argument(std::string_view argument) {
  constexpr std::string_view separators = " \t\r\n\"'`&;,<>|(){}[]\\=?:@";
  for (std::size_t start = 0; start < argument.size();) {
    const std::size_t end = std::min(argument.find_first_of(separators, start), argument.size());
    const std::string_view word = argument.substr(start, end - start);
    if (word.size() >= least_secret && !is_plain_word(word)) values_.emplace(word);
    start = end + 1;
  }
}

std::string Secrets::mask(std::string text) const {
  Marks marks(text.size());
  for (const std::string& value : values_) mark_value(text, value, marks);
  mark_url_passwords(text, marks);
  mark_assignments(text, marks);
  if (std::ranges::count(marks, true) == 0) return text;
  std::string masked;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!marks[at]) {
      masked += text[at];
    } else if (at == 0 || !marks[at - 1]) {
      masked += mask_text;
    }
  }
  return masked;
}

}  // namespace tune
