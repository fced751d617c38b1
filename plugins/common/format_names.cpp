// Names formats by their signatures, or by their contents where they have none.
#include "plugins/common/format_names.hpp"

#include <cstring>

#include "base/file_formats.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace common {
namespace {

constexpr std::size_t start_bytes = 64 << 10;

// It has a title of 80 bytes, the number of its triangles, and 50 bytes for each.
bool is_binary_stl(std::string_view bytes) {
  constexpr std::size_t title_bytes = 80;
  std::uint32_t triangles = 0;
  if (bytes.size() <= title_bytes + sizeof triangles) return false;
  std::memcpy(&triangles, &bytes[title_bytes], sizeof triangles);
  return bytes.size() == title_bytes + sizeof triangles + std::size_t{50} * triangles;
}

}  // namespace

std::string start_of(const File& file) {
  return tune::as_utf8(std::string_view(file.bytes).substr(0, start_bytes));
}

std::string_view foreign_format(const File& file) {
  const std::string_view bytes = file.bytes;
  using tune::SignatureKind;
  if (const tune::FileFormat* format = tune::find_format(bytes, {SignatureKind::binary})) return format->name;
  const std::string text = tune::lower_case(tune::trim(start_of(file)));
  const auto holds = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  if (is_binary_stl(bytes) || (text.starts_with("solid") && holds("facet normal"))) return "an STL mesh";
  if (text.starts_with('<') && holds("<vtkfile")) return "a VTK file";
  if ((text.starts_with('0') || text.starts_with("999")) && holds("section") &&
      (holds("$acadver") || holds("entities")))
    return "a DXF drawing";
  const tune::FileFormat* format = tune::find_format(bytes, {SignatureKind::text, SignatureKind::keyword});
  return format != nullptr ? format->name : "";
}

std::string extension_of(const File& file) {
  std::filesystem::path name = tune::lower_case(file.name);
  if (name.extension() == ".gz") name = name.stem();
  return name.extension();
}

}  // namespace common
