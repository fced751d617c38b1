// What the workspace's readers share: whole files, lines, and errors that name the place.
#pragma once

#include <fmt/core.h>
#include <tune/stage.hpp>

#include <filesystem>
#include <string_view>
#include <utility>
#include <vector>

namespace stereo {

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

File read_file(const std::filesystem::path& path, std::uintmax_t max_bytes);

std::string_view trim(std::string_view text);
// Trimmed, without the empty ones.
std::vector<std::string> split_list(std::string_view text, std::string_view separators);

// Reads text with any line ending, in UTF-8 or, as Windows saves it, UTF-16.
class Lines {
 public:
  explicit Lines(const File& file);
  Lines(const Lines&) = delete;
  Lines& operator=(const Lines&) = delete;

  // Moves to the next line that is neither empty nor a comment; false at the end.
  bool next();
  // What has not been taken of the current line, trimmed.
  [[nodiscard]] std::string_view rest() const { return line_; }
  // "file:line"
  [[nodiscard]] std::string place() const;

  std::string_view word(const char* what);
  double number(const char* what);
  std::int64_t integer(const char* what);

 private:
  std::string name_;
  std::string converted_;
  std::string_view text_;
  std::string_view line_;
  std::size_t number_ = 0;
};

}  // namespace stereo
