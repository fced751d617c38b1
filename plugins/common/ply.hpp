// Reads the vertices of a PLY file: ASCII or binary, with any other properties and elements.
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
  explicit Ply(const File& file);

  // No more than the file has bytes for.
  [[nodiscard]] std::size_t vertices() const { return elements_.back().count; }
  [[nodiscard]] bool has(const std::string& property) const;

  // Calls `take` with each vertex's values of `properties`.
  void read(const std::vector<std::string>& properties,
            const std::function<void(std::span<const double>)>& take) const;

 private:
  struct Property {
    std::string name;
    const tune::ElementType* type = nullptr;
    const tune::ElementType* length_type = nullptr;  // Null unless it is a list.
  };
  struct Element {
    std::string name;
    std::size_t count = 0;
    std::vector<Property> properties;
  };

  void read_header();
  void read_property(Lines& lines);

  const File& file_;
  std::string format_;
  std::vector<Element> elements_;  // Up to the vertices.
};

}  // namespace common
