// Tells formats by their first bytes.
#include "base/table_formats.hpp"

#include <algorithm>
#include <array>

#include "base/binary_formats.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace tune {
namespace {

struct ForeignFormat {
  std::string_view start;
  std::string_view name;
  std::string_view way_out = "save the table as CSV";
};

// In lower case. Only those that no table's title or first column could start with.
constexpr auto foreign_formats = std::to_array<ForeignFormat>({
    {"%pdf-", "a PDF document"},
    {"%%matrixmarket", "a Matrix Market file"},
    {"{\\rtf", "an RTF document"},
    {"<?xml", "an XML file"},
    {"<!doctype", "a web page"},
    {"<html", "a web page"},
    {"version https://git-lfs", "a Git LFS pointer", "fetch the file itself with git lfs pull"},
});

}  // namespace

void require_text_table(std::string_view bytes, std::string_view file_name) {
  constexpr std::size_t examined_bytes = 1024;
  const std::string start = as_utf8(bytes.substr(0, examined_bytes));
  const std::string lower_start = lower_case(trim(start));
  for (const ForeignFormat& format : foreign_formats) {
    if (lower_start.starts_with(format.start))
      throw InputError("{} is {}, which is not read here; {}", file_name, format.name, format.way_out);
  }
  // A column may be named PAR1, as a Parquet file starts.
  const bool has_control_bytes = std::ranges::any_of(start, [](unsigned char c) { return c < '\t'; });
  const std::string_view format = binary_format(bytes);
  if (has_control_bytes && !format.empty())
    throw InputError("{} is {}, which is not read here; save the table as CSV, plain or gzipped", file_name,
                     format);
  if (start.find('\0') != std::string::npos) {
    throw InputError("{} is binary, or is UTF-16 without a byte order mark; save the table as CSV in UTF-8",
                     file_name);
  }
}

}  // namespace tune
