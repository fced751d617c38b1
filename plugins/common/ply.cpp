// Reads the header and the records of a PLY file.
#include "plugins/common/ply.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/files.hpp"
#include "base/text.hpp"

namespace common {
namespace {

constexpr std::size_t max_ply_header_lines = 10'000;

const tune::ElementType* ply_type(Lines& lines, std::string_view word) {
  const tune::ElementType* type = tune::find_element_type(word);
  const bool is_ply_name = type != nullptr && (word == type->c_name || word == type->long_name);
  if (is_ply_name && (!type->is_real || type->bytes >= sizeof(float))) return type;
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

  // Of a list, it is the length; the items are skipped.
  double next(const Ply::Property& property) {
    if (property.length_type == nullptr) return next(property.type);
    const double length = next(property.length_type);
    for (std::size_t item = 0; static_cast<double>(item) < length; ++item) next(property.type);
    return length;
  }

  // With more values than properties, it is unknown which belongs to which.
  void end_record() const {
    if (text_ && !lines_.rest().empty() && !lines_.rest().starts_with('#'))
      refuse(lines_.place(), "the line has more values than the header has properties");
  }

  // Writers may pad the end.
  [[nodiscard]] bool is_used_up() const {
    constexpr std::string_view padding(" \t\r\n\x1A\0", 6);
    return (text_ ? lines_.unread() : bytes_).find_first_not_of(padding) == std::string_view::npos;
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
  if (find("vertex") == nullptr) refuse(file.name, "it has no element 'vertex'");
  // These take no room.
  std::erase_if(elements_, [](const Element& element) {
    return (element.properties.empty() || element.count == 0) && element.name != "vertex";
  });
  if (std::ranges::count(elements_, "vertex", &Element::name) > 1)
    refuse(file.name, "it has more than one element 'vertex'");
  if (vertices().count > file.bytes.size() / std::max<std::size_t>(1, vertices().properties.size()))
    refuse(file.name, "it is too short for the {} vertices that it announces", vertices().count);
}

void Ply::read_header() {
  Lines lines(file_, "");
  lines.next();
  for (std::size_t line = 1; next_header_line(lines); ++line) {
    if (line > max_ply_header_lines)
      refuse(file_.name, "its header has more than the limit of {} lines", max_ply_header_lines);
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
    } else if (keyword == "comment" || keyword == "obj_info") {
      comments_.push_back(tune::lower_case(lines.rest()));
    } else {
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

const Ply::Property* Ply::Element::find(std::string_view property) const {
  const auto found = std::ranges::find(properties, property, &Property::name);
  return found == properties.end() ? nullptr : &*found;
}

const Ply::Element* Ply::find(std::string_view element) const {
  const auto found = std::ranges::find(elements_, element, &Element::name);
  return found == elements_.end() ? nullptr : &*found;
}

std::size_t Ply::place_of(const Element& element, const std::string& property) const {
  const Property* found = element.find(property);
  if (found == nullptr || found->length_type != nullptr)
    refuse(file_.name, "its element '{}' has no property '{}'", element.name, property);
  if (std::ranges::count(element.properties, property, &Property::name) > 1)
    refuse(file_.name, "its element '{}' has the property '{}' twice", element.name, property);
  return found - element.properties.data();
}

void Ply::read(const Element& element, const std::vector<std::string>& properties,
               const std::function<void(std::span<const double>)>& take) const {
  std::vector<std::size_t> places;
  places.reserve(properties.size());
  for (const std::string& property : properties) places.push_back(place_of(element, property));
  PlyBody body(file_, format_);
  std::vector<double> record;
  std::vector<double> wanted(places.size());
  for (const Element& current : std::span(elements_.data(), &element + 1)) {
    for (std::size_t index = 0; index < current.count; ++index) {
      body.begin_record(current.name, index, current.count);
      record.clear();
      for (const Property& property : current.properties) record.push_back(body.next(property));
      if (&current != &element) continue;
      body.end_record();
      std::ranges::transform(places, wanted.begin(), [&](std::size_t place) { return record[place]; });
      take(wanted);
    }
  }
  if (&element == &elements_.back() && !body.is_used_up())
    refuse(file_.name, "it holds more than the {} of its element '{}' that its header announces",
           element.count, element.name);
}

}  // namespace common
