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

bool is_short_lower_case(std::string_view word, std::size_t limit) {
  return word.size() < limit && word.find_first_not_of("abcdefghijklmnopqrstuvwxyz_-/") == npos;
}

// Any word may have a dot in it, so only the usual extensions make it a file's name.
bool has_known_extension(std::string_view word) {
  static const std::vector<std::string> extensions = split_list(
      "a bin c cc cfg cl cmake cpp csv cu cuh cxx dat f f90 go gz h hh hip hpp ini jar java jl jpg js json "
      "log "
      "lua mk mtx npy o out pl ply png ptx py rb rs sh so toml tsv txt xml yaml yml zig",
      " ");
  const std::size_t dot = word.rfind('.');
  return dot != npos && std::ranges::find(extensions, word.substr(dot + 1)) != extensions.end();
}

bool is_path_like(std::string_view word) {
  if (word.starts_with("//") || word.find("://") != npos) return false;
  const bool has_folder = word.find('/') != npos && is_short_lower_case(word, 2 * least_secret);
  return word.starts_with("./") || word.starts_with("../") || word.starts_with("~/") || has_folder ||
         has_known_extension(word) || is_absolute_path(word);
}

// As "--threads", "64", "build/app" or "app.cpp".
bool is_plain_word(std::string_view word) {
  return word.starts_with("--") || is_number(word) || is_path_like(word);
}

struct CommandWord {
  std::string_view text;
  bool is_value = false;  // It stands alone, or after a flag, a colon or an equals sign.
};

std::vector<CommandWord> command_words(std::string_view text) {
  constexpr std::string_view separators = " \t\r\n\"'`&;,<>|(){}[]\\=?:@";
  std::vector<CommandWord> words;
  for (std::size_t start = text.find_first_not_of(separators); start != npos;) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    const bool follows_flag = !words.empty() && words.back().text.starts_with('-');
    const bool follows_sign = start > 0 && (text[start - 1] == '=' || text[start - 1] == ':');
    const std::string_view word = text.substr(start, end - start);
    const bool is_placeholder = start > 0 && text[start - 1] == '{' && text.substr(end).starts_with('}') &&
                                is_short_lower_case(word, 2 * least_secret);
    if (!is_placeholder) words.push_back({.text = word, .is_value = follows_flag || follows_sign});
    start = text.find_first_not_of(separators, end);
  }
  if (words.size() == 1) words.front().is_value = true;
  return words;
}

// As "A1b2C3d4E5f6", and unlike "ConjugateGradient" or "1024x1024x1024".
bool looks_generated(std::string_view word) {
  constexpr std::size_t least_generated = 12;
  if (word.size() < least_generated || word.find_first_not_of("0123456789x") == npos) return false;
  const auto are_capitals = [](unsigned char a, unsigned char b) {
    return std::isupper(a) != 0 && std::isupper(b) != 0;
  };
  return word.find_first_of("0123456789") != npos ||
         std::ranges::adjacent_find(word, are_capitals) != word.end();
}

bool has_generated_word(std::string_view text) {
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = start;
    while (end < text.size() && is_letter_or_digit(text[end])) ++end;
    if (looks_generated(text.substr(start, end - start))) return true;
  }
  return false;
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

// A short value is part of many other words.
void mark_whole_word(std::string_view text, std::string_view word, Marks& marks) {
  for (std::size_t at = text.find(word); at != npos; at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    const bool goes_on = end < text.size() && is_letter_or_digit(text[end]);
    if (!goes_on && (at == 0 || !is_letter_or_digit(text[at - 1]))) mark(marks, at, end);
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
  if (lower == "key" || lower.ends_with("_key") || lower.ends_with("-key")) return true;
  const auto endings = {"token",       "secret", "password", "passwd",    "passphrase", "credential",
                        "credentials", "auth",   "apikey",   "signature", "_pass",      "_pwd"};
  return std::ranges::any_of(endings, [&](const char* ending) { return lower.ends_with(ending); });
}

bool is_secret_setting(std::string_view name, std::string_view value) {
  if (value.size() < least_named_secret) return false;
  if (names_a_secret(name)) return true;
  if (const std::size_t url = value.find("://"); url != npos && value.find_first_of("@?", url) != npos)
    return true;
  Marks assigned(value.size());
  mark_assignments(value, assigned);
  if (std::ranges::count(assigned, true) > 0) return true;
  return std::ranges::any_of(environment_variables(), [&](const auto& variable) {
    return names_a_secret(variable.first) && variable.second.size() >= least_secret &&
           value.find(variable.second) != npos;
  });
}

bool may_hold_secret(std::string_view name, std::string_view value) {
  if (is_secret_setting(name, value) || value.find("://") != npos) return true;
  return std::ranges::any_of(command_words(value), [](const CommandWord& word) {
    return !is_path_like(word.text) && has_generated_word(word.text);
  });
}

Secrets::Secrets() {
  // These say where and as whom a process runs, which redaction deals with, or are of use in a message.
  const std::set<std::string_view> plain{"USER",   "LOGNAME", "HOSTNAME",    "LANG",
                                         "LC_ALL", "TERM",    "TUNE_COMMIT", "_"};
  for (const auto& [name, value] : environment_variables()) {
    if (!plain.contains(name)) add_inherited(name, value);
  }
}

// A key of several lines is printed line by line.
void Secrets::add_lines(std::string_view value) {
  for (const std::string& line : split(value, '\n')) {
    if (line.size() >= std::min(least_secret, value.size())) values_.insert(line);
  }
}

// A process inherits many short values that are words of every message, such as "true".
void Secrets::add_inherited(std::string_view name, std::string_view value) {
  const bool is_named = names_a_secret(name) && value.size() >= least_named_secret;
  if (!is_named && (value.size() < least_secret || is_absolute_path(value))) return;
  add_lines(value);
  for (const CommandWord& word : command_words(value)) {
    const bool is_ordinary = is_plain_word(word.text) || is_short_lower_case(word.text, 2 * least_secret);
    if (word.text.size() >= least_secret && !is_ordinary) values_.emplace(word.text);
  }
}

void Secrets::add_variable(std::string_view name, std::string_view value) {
  if (value.size() < least_named_secret || (!names_a_secret(name) && is_absolute_path(value))) return;
  if (names_a_secret(name) || value.size() >= least_secret) {
    add_lines(value);
  } else {
    short_words_.emplace(trim(value));
    short_words_.erase("");
  }
  add_argument(value);
}

void Secrets::add_argument(std::string_view argument) {
  for (const auto& [word, is_value] : command_words(argument)) {
    if (word.size() < least_named_secret || is_plain_word(word)) continue;
    if (word.size() >= least_secret) {
      values_.emplace(word);
    } else if (is_value || !is_short_lower_case(word, least_secret)) {
      short_words_.emplace(word);
    }
  }
}

std::string Secrets::mask(std::string text) const {
  Marks marks(text.size());
  for (const std::string& value : values_) mark_value(text, value, marks);
  for (const std::string& word : short_words_) mark_whole_word(text, word, marks);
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
