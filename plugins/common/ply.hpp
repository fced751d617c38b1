// Reads the elements of a PLY file: ASCII or binary, with any other properties and elements.
#pragma once

#include <functional>
#include <span>

#include "base/element_type.hpp"
#include "plugins/common/input.hpp"

namespace common {

bool is_ply(std::string_view bytes);

// Throws tune::BadInput. The file must outlive it.
class Ply {
 public:
  struct Property {
    std::string name;  // In lower case.
    const tune::ElementType* type = nullptr;
    const tune::ElementType* length_type = nullptr;  // Null unless it is a list.
  };
  struct Element {
    std::string name;
    std::size_t count = 0;
    std::vector<Property> properties;

    // Null if there is none.
    [[nodiscard]] const Property* find(std::string_view property) const;
    [[nodiscard]] bool has(std::string_view property) const { return find(property) != nullptr; }
  };

  explicit Ply(const File& file);

  // They are no more than the file has bytes for.
  [[nodiscard]] const Element& vertices() const { return *find("vertex"); }
  // Null if there is none.
  [[nodiscard]] const Element* find(std::string_view element) const;
  // In lower case, without the keyword.
  [[nodiscard]] const std::vector<std::string>& comments() const { return comments_; }

  // Calls `take` with the values of `properties` in each record of `element`, which is one of this file's.
  void read(const Element& element, const std::vector<std::string>& properties,
            const std::function<void(std::span<const double>)>& take) const;

 private:
  void read_header();
  void read_property(Lines& lines);
  [[nodiscard]] std::size_t place_of(const Element& element, const std::string& property) const;

  const File& file_;
  std::string format_;
  std::vector<std::string> comments_;
  std::vector<Element> elements_;
};

}  // namespace common
