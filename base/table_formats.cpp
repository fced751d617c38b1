// Refuses what is no table of text.
#include "base/table_formats.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/file_formats.hpp"
#include "base/files.hpp"

namespace tune {

void require_text_table(std::string_view bytes, std::string_view file_name) {
  constexpr std::size_t examined_bytes = 1024;
  const std::string start = as_utf8(bytes.substr(0, examined_bytes));
  const FileFormat* format = find_format(bytes, {SignatureKind::text});
  // A column may be named PAR1, as a Parquet file starts.
  const bool has_control_bytes = std::ranges::any_of(start, [](unsigned char c) { return c < '\t'; });
  if (format == nullptr && has_control_bytes) format = find_format(bytes, {SignatureKind::binary});
  if (format != nullptr)
    throw InputError("{} is {}, which is not read here; save the table as CSV, plain or gzipped", file_name,
                     format->name);
  if (start.find('\0') != std::string::npos) {
    throw InputError("{} is binary, or is UTF-16 without a byte order mark; save the table as CSV in UTF-8",
                     file_name);
  }
}

}  // namespace tune
