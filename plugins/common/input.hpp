// What readers of users' files share: whole files, lines, and errors that name the place.
#pragma once

#include <fmt/core.h>
#include <tune/stage.hpp>

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace common {

// A file's contents, with the name that errors give it.
struct File {
  std::string name;
  std::string bytes;
};

template <class... Arguments>
[[noreturn]] void refuse(std::string_view place, fmt::format_string<Arguments...> format,
                         Arguments&&... arguments) {
  throw tune::BadInput(
      fmt::format("{}: {}", place, fmt::format(format, std::forward<Arguments>(arguments)...)));
}

// Unpacks gzip; the limit holds for the result too. Throws tune::InputError.
File load_file(const std::filesystem::path& path, std::uintmax_t max_bytes);

// Which of the `known` words a setting is.
std::size_t choice(const tune::Stage& stage, const char* name, const std::vector<std::string>& known);

// Reads text with any line ending, in any encoding that tune::as_utf8 knows. The file must outlive it.
class Lines {
 public:
  // A line that starts with one of `comments` is skipped.
  explicit Lines(const File& file, std::string_view comments = "#");
  Lines(const Lines&) = delete;
  Lines& operator=(const Lines&) = delete;

  // Moves to the next line that is neither empty nor a comment; false at the end.
  bool next();
  // What has not been taken of the current line, trimmed.
  [[nodiscard]] std::string_view rest() const { return line_; }
  // The same before any was taken, and with its tabs.
  [[nodiscard]] std::string_view whole() const { return whole_; }
  [[nodiscard]] std::string_view unread() const { return text_; }
  // "file:line"
  [[nodiscard]] std::string place() const;

  std::string_view word(const char* what);
  // Also an infinity or a NaN, which number() refuses.
  double any_number(const char* what);
  double number(const char* what);
  std::int64_t integer(const char* what);

 private:
  std::string name_;
  std::string converted_;
  std::string_view text_;
  std::string_view comments_;
  std::string_view whole_;
  std::string_view line_;
  std::size_t number_ = 0;
};

}  // namespace common
