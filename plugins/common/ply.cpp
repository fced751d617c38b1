// Reads the vertices of a PLY file.
#include "plugins/common/ply.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/files.hpp"
#include "base/text.hpp"

namespace common {
namespace {

const tune::ElementType* ply_type(Lines& lines, std::string_view word) {
  const tune::ElementType* type = tune::find_element_type(word);
  const bool is_ply_name = type != nullptr && (word == type->c_name || word == type->long_name);
  if (is_ply_name && type != &tune::element_type_of<tune::Float16>()) return type;
  refuse(lines.place(), "'{}' is no type of PLY", word.substr(0, 40));
}

// False at end_header, or at the end of the file.
bool next_header_line(Lines& lines) {
  return lines.next() && lines.rest() != "end_header";
}

// The numbers after the header, one at a time.
class PlyBody {
 public:
  PlyBody(const File& file, const std::string& format)
      : name_(file.name),
        lines_(file, ""),
        text_(format == "ascii"),
        swapped_(format == "binary_big_endian") {
    while (next_header_line(lines_)) continue;
    bytes_ = lines_.unread();
  }

  void begin_record(const std::string& element, std::size_t index, std::size_t count) {
    const bool has_more = text_ ? lines_.next() : !bytes_.empty();
    if (!has_more) refuse(name_, "it ends after {} of {} of its element '{}'", index, count, element);
  }

  double next(const tune::ElementType* type) {
    if (text_) return lines_.any_number("last property");
    const std::size_t size = type->bytes;
    if (bytes_.size() < size) refuse(name_, "it is cut short");
    std::array<char, 8> value{};
    bytes_.copy(value.data(), size);
    bytes_.remove_prefix(size);
    if (swapped_) std::reverse(value.begin(), value.begin() + size);
    return type->load(value.data());
  }

  // Returns its length.
  double skip_list(const tune::ElementType* length_type, const tune::ElementType* item_type) {
    const double length = next(length_type);
    for (std::size_t item = 0; static_cast<double>(item) < length; ++item) next(item_type);
    return length;
  }

 private:
  std::string name_;
  Lines lines_;
  bool text_;
  bool swapped_;
  std::string_view bytes_;
};

}  // namespace

bool is_ply(std::string_view bytes) {
  return tune::as_utf8(bytes.substr(0, 16)).starts_with("ply");
}

Ply::Ply(const File& file) : file_(file) {
  if (!is_ply(file.bytes)) refuse(file.name, "it is not a PLY file: it does not start with 'ply'");
  read_header();
  const auto vertex = std::ranges::find(elements_, "vertex", &Element::name);
  if (vertex == elements_.end()) refuse(file.name, "it has no element 'vertex'");
  elements_.erase(vertex + 1, elements_.end());
  std::erase_if(elements_, [](const Element& element) {
    return element.properties.empty() && element.name != "vertex";
  });
  if (vertices() > file.bytes.size() / std::max<std::size_t>(1, elements_.back().properties.size()))
    refuse(file.name, "it is too short for the {} vertices that it announces", vertices());
}

void Ply::read_header() {
  Lines lines(file_, "");
  lines.next();
  while (next_header_line(lines)) {
    const std::string_view keyword = lines.word("keyword");
    if (keyword == "format") {
      format_ = lines.word("format");
    } else if (keyword == "element") {
      Element& element = elements_.emplace_back(Element{.name = std::string(lines.word("name"))});
      const std::int64_t count = lines.integer("count");
      if (count < 0) refuse(lines.place(), "the count is negative");
      element.count = count;
    } else if (keyword == "property" && !elements_.empty()) {
      read_property(lines);
    } else if (keyword != "comment" && keyword != "obj_info") {
      refuse(lines.place(), "'{}' has no place here in a PLY header", keyword.substr(0, 40));
    }
  }
  if (lines.rest() != "end_header") refuse(file_.name, "its header has no end_header");
  if (format_ != "ascii" && format_ != "binary_little_endian" && format_ != "binary_big_endian")
    refuse(file_.name, "its format is '{}', not ascii, binary_little_endian or binary_big_endian",
           format_.substr(0, 40));
}

void Ply::read_property(Lines& lines) {
  Property& property = elements_.back().properties.emplace_back();
  std::string_view type = lines.word("type");
  if (type == "list") {
    property.length_type = ply_type(lines, lines.word("length's type"));
    type = lines.word("type");
  }
  property.type = ply_type(lines, type);
  property.name = tune::lower_case(lines.word("name"));
}

bool Ply::has(const std::string& property) const {
  return std::ranges::count(elements_.back().properties, property, &Property::name) > 0;
}

void Ply::read(const std::vector<std::string>& properties,
               const std::function<void(std::span<const double>)>& take) const {
  const std::vector<Property>& own = elements_.back().properties;
  std::vector<std::size_t> places;
  for (const std::string& name : properties) {
    places.push_back(std::ranges::find(own, name, &Property::name) - own.begin());
    if (places.back() == own.size() || own[places.back()].length_type != nullptr)
      refuse(file_.name, "its vertices have no property '{}'", name);
  }
  PlyBody body(file_, format_);
  std::vector<double> record;
  std::vector<double> wanted(places.size());
  for (const Element& element : elements_) {
    for (std::size_t index = 0; index < element.count; ++index) {
      body.begin_record(element.name, index, element.count);
      record.clear();
      for (const Property& property : element.properties) {
        if (property.length_type == nullptr) {
          record.push_back(body.next(property.type));
        } else {
          record.push_back(body.skip_list(property.length_type, property.type));
        }
      }
      if (&element != &elements_.back()) continue;
      std::ranges::transform(places, wanted.begin(), [&](std::size_t place) { return record[place]; });
      take(wanted);
    }
  }
}

}  // namespace common
