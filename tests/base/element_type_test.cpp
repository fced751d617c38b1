// The table of element types.
#include "base/element_type.hpp"

#include <array>
#include <cmath>

#include "tests/support/catch.hpp"

namespace tune::test {

TEST_CASE("each element type's names agree with its C++ type") {
  for (const ElementType& type : element_types()) {
    if (type.numpy.empty()) continue;
    const std::string kind = visit_element_type(type, []<class T>(T /*zero*/) -> std::string {
      if (!std::is_integral_v<T>) return "f";
      return std::is_signed_v<T> ? "i" : "u";
    });
    CHECK(std::string(type.name) == kind + std::to_string(8 * type.bytes));
    CHECK(find_numpy_type(kind + std::to_string(type.bytes)) == &type);
    for (const std::string_view name : {type.name, type.long_name, type.c_name})
      CHECK(find_element_type(name) == &type);
    std::array<std::byte, 9> memory{};
    type.store(&memory[1], 100.5);
    CHECK(type.load(&memory[1]) == (type.is_real ? 100.5 : 100));
  }
  CHECK(find_element_type("f4") == nullptr);
  CHECK(find_numpy_type("f1") == nullptr);
  CHECK(find_numpy_type("") == nullptr);
}

TEST_CASE("storing an integer element saturates") {
  const auto stored = [](double value) {
    std::int8_t element = 0;
    element_type_of<std::int8_t>().store(&element, value);
    return int{element};
  };
  CHECK(stored(1e30) == 127);
  CHECK(stored(-1e30) == -128);
  CHECK(stored(std::nan("")) == -128);
}

}  // namespace tune::test
