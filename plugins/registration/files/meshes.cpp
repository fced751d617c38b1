// Reads the vertices of meshes in Wavefront's OBJ and Geomview's OFF.
#include <algorithm>
#include <array>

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

bool is_obj(const common::File& start) {
  constexpr std::array<std::string_view, 7> other_keywords{"mtllib", "usemtl", "o", "g", "s", "vn", "vt"};
  Lines lines(start);
  while (lines.next()) {
    const std::string_view keyword = lines.word("keyword");
    if (keyword == "v") return !lines.rest().empty() && tune::parse_any_number(lines.word("x"));
    if (keyword == "vn" || keyword == "mtllib") return true;
    if (std::ranges::count(other_keywords, keyword) == 0) break;
  }
  return false;
}

void read_obj(const common::File& file, Scan& scan) {
  Lines lines(file);
  while (lines.next()) {
    const std::string_view keyword = lines.word("keyword");
    if (keyword == "v") add_vertex(lines, scan);
    if (keyword == "f") scan.zeros = Zeros::are_points;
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
