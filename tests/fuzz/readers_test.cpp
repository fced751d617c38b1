// Seeded damage to valid inputs: a reader accepts or refuses, and never crashes or throws anything else.
#include "tests/fuzz/readers.hpp"

#include <array>

#include "base/random.hpp"
#include "base/text.hpp"
#include "tests/support/catch.hpp"

namespace tune::test {
namespace {

std::string damaged(std::string bytes, Random& random) {
  static constexpr std::array<std::string_view, 12> awkward{"\xFF\xFF\xFF\x7F",
                                                            "1e999",
                                                            "-1",
                                                            "nan",
                                                            "99999999999999999999",
                                                            "\r",
                                                            "\n",
                                                            "\"",
                                                            ",",
                                                            "[",
                                                            "\x1b",
                                                            "null"};
  for (std::size_t edits = 1 + random.below(3); edits > 0 && !bytes.empty(); --edits) {
    const std::size_t at = random.below(bytes.size());
    const std::size_t length = random.below(9);
    const std::size_t kind = random.below(6);
    if (kind == 0) bytes.resize(at);
    if (kind == 1) bytes.erase(at, length);
    if (kind == 2) bytes.insert(at, bytes.substr(random.below(bytes.size()), 8 * length));
    if (kind == 3) bytes.replace(at, length, awkward.at(random.below(awkward.size())));
    if (kind >= 4) bytes[at] = static_cast<char>(bytes[at] ^ (1 << random.below(8)));
  }
  return bytes;
}

}  // namespace

TEST_CASE("every reader accepts its samples and survives damage to them") {
  for (const Reader& reader : readers()) {
    Random random(1);
    int refused = 0;
    for (const std::string& sample : reader.samples) {
      INFO(reader.name);
      CHECK(reader.accepts(sample));
      for (int i = 0; i < 3000; ++i) {
        const std::string bytes = damaged(sample, random);
        INFO(printable(bytes));
        REQUIRE_NOTHROW(refused += reader.accepts(bytes) ? 0 : 1);
      }
    }
    CHECK(refused > 300);
  }
}

}  // namespace tune::test
