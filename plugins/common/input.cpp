// What readers of users' files share.
#include "plugins/common/input.hpp"

#include <zlib.h>
#include <boost/locale/encoding_utf.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <span>

#include "plugins/common/files.hpp"

namespace common {

File load_file(const std::filesystem::path& path, std::uintmax_t max_bytes) {
  File file{path.string(), read_file(path, max_bytes)};
  if (!file.bytes.starts_with("\x1F\x8B")) return file;
  file.bytes.clear();
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> packed(gzopen(path.c_str(), "rb"), gzclose);
  std::vector<char> piece(1 << 20);
  for (int count = 1; count > 0;) {
    count = gzread(packed.get(), piece.data(), static_cast<unsigned>(piece.size()));
    int status = Z_ERRNO;
    gzerror(packed.get(), &status);
    if (count < 0 || status != Z_OK) refuse(file.name, "its gzip data is damaged or cut short");
    file.bytes.append(piece.data(), count);
    if (file.bytes.size() > max_bytes)
      refuse(file.name, "unpacked, it is past the limit of {} MiB", max_bytes >> 20);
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

std::optional<double> parse_number(std::string_view text) {
  const auto whole = [](std::string_view digits) -> std::optional<double> {
    double value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return error == std::errc() && end == digits.data() + digits.size() ? std::optional(value) : std::nullopt;
  };
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (const auto value = whole(text)) return value;
  std::string respelt(text);
  if (respelt.starts_with("\u2212")) respelt.replace(0, 3, "-");
  std::ranges::replace(respelt, 'D', 'e');
  return whole(respelt);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::size_t choice(const tune::Stage& stage, const char* name, const std::vector<std::string>& known) {
  const auto given = stage.setting<std::string>(name);
  const auto found = std::ranges::find(known, lower_case(given));
  if (found != known.end()) return found - known.begin();
  std::string list = known.front();
  for (const std::string& one : std::span(known).subspan(1))
    list += (&one == &known.back() ? " or " : ", ") + one;
  refuse(name, "it is '{}', and must be {}", given, list);
}

Lines::Lines(const File& file, std::string_view comments)
    : name_(file.name), text_(file.bytes), comments_(comments) {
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
    whole_ = text_.substr(0, end);
    line_ = trim(whole_);
    text_.remove_prefix(std::min(end + (text_.substr(end).starts_with("\r\n") ? 2 : 1), text_.size()));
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
  line_ = trim(line_.substr(taken.size()));
  return taken;
}

double Lines::any_number(const char* what) {
  const std::string_view text = word(what);
  const std::optional<double> value = parse_number(text);
  if (!value) refuse(place(), "'{}' is not a number", text.substr(0, 40));
  return *value;
}

double Lines::number(const char* what) {
  const std::string_view text = word(what);
  const std::optional<double> value = parse_number(text);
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
