// What the workspace's readers share.
#include "plugins/stereo/files/input.hpp"

#include <boost/locale/encoding_utf.hpp>

#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>

namespace stereo {

File read_file(const std::filesystem::path& path, std::uintmax_t max_bytes) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) refuse(path.string(), "{}", error.message());
  if (size > max_bytes) refuse(path.string(), "it is larger than the limit of {} MiB", max_bytes >> 20);
  File file{path.string(), std::string(size, '\0')};
  if (!std::ifstream(path, std::ios::binary).read(file.bytes.data(), static_cast<std::streamsize>(size))) {
    refuse(file.name, "it cannot be read; check its permissions");
  }
  return file;
}

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(" \t") - first + 1);
}

std::vector<std::string> split_list(std::string_view text, std::string_view separators) {
  std::vector<std::string> items;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find_first_of(separators, start), text.size());
    if (const std::string_view item = trim(text.substr(start, end - start)); !item.empty())
      items.emplace_back(item);
  }
  return items;
}

Lines::Lines(const File& file) : name_(file.name), text_(file.bytes) {
  if (text_.starts_with("\xEF\xBB\xBF")) text_.remove_prefix(3);
  if (!text_.starts_with("\xFF\xFE")) return;
  std::u16string units(text_.size() / 2, 0);
  std::memcpy(units.data(), text_.data(), 2 * units.size());
  converted_ = boost::locale::conv::utf_to_utf<char>(units.data() + 1, units.data() + units.size());
  text_ = converted_;
}

bool Lines::next() {
  while (!text_.empty()) {
    std::size_t end = 0;
    while (end < text_.size() && text_[end] != '\n' && text_[end] != '\r') ++end;
    line_ = trim(text_.substr(0, end));
    text_.remove_prefix(std::min(end + (text_.substr(end).starts_with("\r\n") ? 2 : 1), text_.size()));
    ++number_;
    if (!line_.starts_with('#') && !line_.empty()) return true;
  }
  return false;
}

std::string Lines::place() const {
  return fmt::format("{}:{}", name_, number_);
}

std::string_view Lines::word(const char* what) {
  if (line_.empty()) refuse(place(), "the line ends before its {}", what);
  const std::string_view taken = line_.substr(0, line_.find_first_of(" \t"));
  line_ = trim(line_.substr(taken.size()));
  return taken;
}

double Lines::number(const char* what) {
  const std::string_view text = word(what);
  double value = 0;
  const auto [end, error] =
      std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) {
    refuse(place(), "the {} must be a number such as 1.5, not '{}'", what, text.substr(0, 40));
  }
  return value;
}

std::int64_t Lines::integer(const char* what) {
  const double value = number(what);
  if (value != std::floor(value) || std::abs(value) > 0x1p62)
    refuse(place(), "the {} must be a whole number, not {}", what, value);
  return static_cast<std::int64_t>(value);
}

}  // namespace stereo
