// What readers of users' files share.
#include "plugins/common/input.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/gzip.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace common {

File load_file(const std::filesystem::path& path, std::uintmax_t max_bytes) {
  // Every worker reads the file anew, which a pipe or a device does not allow.
  std::error_code unreadable;
  if (is_other(path, unreadable))
    throw tune::InputError("cannot read {}: it is not a regular file", path.string());
  File file{.name = path.string(), .bytes = tune::read_file(path, max_bytes)};
  if (tune::is_gzip(file.bytes)) file.bytes = tune::gunzip(file.bytes, file.name, max_bytes);
  return file;
}

std::size_t choice(const tune::Stage& stage, const char* name, const std::vector<std::string>& known) {
  const auto given = stage.setting<std::string>(name);
  const auto found = std::ranges::find(known, tune::lower_case(given));
  if (found != known.end()) return found - known.begin();
  std::string list = tune::join({known.begin(), known.end() - 1}, ", ");
  if (!list.empty()) list += " or ";
  refuse(name, "it is '{}', and must be {}", given, list + known.back());
}

Lines::Lines(const File& file, std::string_view comments)
    : name_(file.name), text_(tune::as_utf8(file.bytes, converted_)), comments_(comments) {}

bool Lines::next() {
  while (!text_.empty()) {
    std::size_t length = 0;
    while (length < text_.size() && text_[length] != '\n' && text_[length] != '\r') ++length;
    whole_ = text_.substr(0, length);
    line_ = tune::trim(whole_);
    text_.remove_prefix(length);
    if (text_.starts_with('\r')) text_.remove_prefix(1);
    if (text_.starts_with('\n')) text_.remove_prefix(1);
    ++number_;
    if (!line_.empty() && comments_.find(line_.front()) == std::string_view::npos) return true;
  }
  return false;
}

std::string Lines::place() const {
  return fmt::format("{}:{}", name_, number_);
}

std::string_view Lines::word(const char* what) {
  if (line_.empty()) refuse(place(), "the line ends before its {}", what);
  const std::string_view taken = line_.substr(0, line_.find_first_of(" \t"));
  line_ = tune::trim(line_.substr(taken.size()));
  return taken;
}

double Lines::any_number(const char* what) {
  const std::string_view text = word(what);
  const std::optional<double> value = tune::parse_any_number(text);
  if (!value) refuse(place(), "'{}' is not a number", text.substr(0, 40));
  return *value;
}

double Lines::number(const char* what) {
  const std::string_view text = word(what);
  const std::optional<double> value = tune::parse_any_number(text);
  if (!value || !std::isfinite(*value))
    refuse(place(), "the {} must be a number such as 1.5, not '{}'", what, text.substr(0, 40));
  return *value;
}

std::int64_t Lines::integer(const char* what) {
  const double value = number(what);
  if (value != std::floor(value) || std::abs(value) > 0x1p62)
    refuse(place(), "the {} must be a whole number, not {}", what, value);
  return static_cast<std::int64_t>(value);
}

}  // namespace common
