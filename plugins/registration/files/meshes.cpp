// Reads the vertices of meshes in Wavefront's OBJ and Geomview's OFF.
#include <algorithm>
#include <cctype>

#include "base/units.hpp"
#include "plugins/registration/files/formats.hpp"

namespace registration {
namespace {

using common::Lines;
using common::refuse;

void add_vertex(Lines& lines, Scan& scan) {
  const Position at{lines.any_number("x"), lines.any_number("y"), lines.any_number("z")};
  scan.add(at[0], at[1], at[2]);
}

}  // namespace

// A table may have a row that is labelled v, but hardly three.
bool is_obj(const common::File& start) {
  Lines lines(start);
  int vertices = 0;
  while (vertices < 3 && lines.next()) {
    const std::string_view keyword = lines.word("keyword");
    if (keyword == "mtllib") return true;
    const bool has_number = !lines.rest().empty() && tune::parse_any_number(lines.word("x"));
    if (has_number && (keyword == "v" || keyword == "vn")) ++vertices;
  }
  return vertices == 3;
}

void read_obj(const common::File& file, Scan& scan) {
  Lines lines(file);
  bool is_continued = false;
  while (lines.next()) {
    if (std::exchange(is_continued, lines.rest().ends_with('\\'))) continue;
    const std::string_view keyword = lines.word("keyword");
    if (keyword == "v") add_vertex(lines, scan);
    if (keyword == "f") scan.zeros = Zeros::are_points;
    if (std::isalpha(static_cast<unsigned char>(keyword.front())) == 0 && keyword != "\x1A")
      refuse(lines.place(), "'{}' is no keyword of OBJ", keyword.substr(0, 40));
  }
}

// Letters before the keyword announce further numbers for each vertex. ModelNet's files have no line break
// after it.
bool is_off(const common::File& start) {
  Lines lines(start);
  if (!lines.next()) return false;
  std::string_view keyword = lines.word("keyword");
  keyword.remove_prefix(std::min(keyword.find_first_not_of("STCN4n"), keyword.size()));
  return keyword.starts_with("OFF") && keyword.find_first_not_of("0123456789", 3) == std::string_view::npos;
}

void read_off(const common::File& file, Scan& scan) {
  Lines lines(file);
  lines.next();
  const std::string_view keyword = lines.word("keyword");
  const std::size_t letters = keyword.find("OFF");
  if (keyword.find_first_of("4n") < letters || lines.rest().starts_with("BINARY"))
    refuse(lines.place(), "it is an OFF file in binary or of other than three dimensions; save it as PLY");
  std::optional<double> count = tune::parse_number(keyword.substr(letters + 3));
  if (!count) {
    if (lines.rest().empty() || lines.rest().starts_with('#')) lines.next();
    count = static_cast<double>(lines.integer("number of vertices"));
  }
  if (lines.integer("number of faces") > 0) scan.zeros = Zeros::are_points;
  for (std::size_t vertex = 0; static_cast<double>(vertex) < *count; ++vertex) {
    if (!lines.next()) refuse(lines.place(), "the OFF file ends after {} of its {} vertices", vertex, *count);
    add_vertex(lines, scan);
  }
  if (scan.zeros != Zeros::are_points && lines.next())
    refuse(lines.place(), "there are more than the {} vertices that the OFF file announces", *count);
}

}  // namespace registration
