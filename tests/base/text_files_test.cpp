// Encodings, CSV, gzip and numbers, as every reader gets them.
#include <cmath>

#include "base/csv.hpp"
#include "base/files.hpp"
#include "base/gzip.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

std::vector<Words> records_in(std::string_view text, char separator) {
  CsvSplitter splitter(separator);
  std::vector<Words> records;
  while (!text.empty()) {
    const auto cells = splitter.take_record(text);
    records.emplace_back(cells.begin(), cells.end());
  }
  return records;
}

}  // namespace

TEST_CASE("text is decoded as its byte order mark says") {
  using namespace std::string_literals;
  const std::string expected = "x\u00E9\U0001F600";
  CHECK(as_utf8(expected) == expected);
  CHECK(as_utf8("\xEF\xBB\xBF" + expected) == expected);
  CHECK(as_utf8("\xFF\xFEx\0\xE9\0\x3D\xD8\0\xDE"s) == expected);
  CHECK(as_utf8("\xFE\xFF\0x\0\xE9\xD8\x3D\xDE\0"s) == expected);
  CHECK(as_utf8("").empty());
  CHECK(as_utf8("\xFF\xFE").empty());
  // A name in Latin-1 must still find its file.
  CHECK(as_utf8("caf\xE9.jpg") == "caf\xE9.jpg");
  CHECK(as_utf8("\xEF\xBB\xBF\xE9.jpg") == "\xE9.jpg");
}

TEST_CASE("CSV is split at its separator, outside quotes") {
  using Records = std::vector<Words>;
  CHECK(records_in("a, b ,\r\n\n1;2\r3", ',') == Records{{"a", "b", ""}, {""}, {"1;2"}, {"3"}});
  CHECK(records_in(" \"a,\"\"b\"\"\nc\" ,5\" nail,\"\"\n", ',') == Records{{"a,\"b\"\nc", "5\" nail", ""}});
  CHECK(records_in("\t\"a\tb\"\t\t\xE9 d", '\t') == Records{{"", "a\tb", "", "\xE9 d"}});
  CHECK(records_in(" 1 \t\"#a b\"  2 # 3\n4", ' ') == Records{{"1", "#a b", "2"}, {"4"}});
  CHECK(records_in("1,\"2,3", ',') == Records{{"1", "\"2,3"}});

  std::string_view wide = "1,2,3,4\n5";
  CHECK(CsvSplitter(',', 2).take_record(wide).size() == 2);
  CHECK(wide == "5");
}

TEST_CASE("CSV that is written reads the same") {
  const Words cells{"plain", "", "a,b", "c;d", "say \"x\"", "two\nlines", "back\\slash"};
  CHECK(csv_record(cells) == "plain,,\"a,b\",\"c;d\",\"say \"\"x\"\"\",\"two\nlines\",back\\slash\n");
  CHECK(records_in(csv_record(cells), ',') == std::vector<Words>{cells});
}

TEST_CASE("gzip is unpacked whole, or refused") {
  const Sandbox sandbox;
  std::string text;
  for (int i = 0; i < 100'000; ++i) text += std::to_string(i) + '\n';
  sandbox.write("text", text);
  sandbox.shell("gzip text");
  const std::string packed = sandbox.read("text.gz");
  REQUIRE(is_gzip(packed));
  CHECK(gunzip(packed, "f", text.size()) == text);
  CHECK(gunzip(packed + packed + std::string(9, '\0'), "f", 2 * text.size()) == text + text);
  CHECK_CONTAINS(error_of([&] { gunzip(packed, "f", text.size() - 1); }), "f unpacks to more than the limit");
  for (const std::string& damaged : {packed.substr(0, packed.size() - 1), packed + "more"})
    CHECK_CONTAINS(error_of([&] { gunzip(damaged, "f", text.size()); }), "damaged or cut short");
}

TEST_CASE("lists and numbers are read as people and programs write them") {
  CHECK(split(" a ,,b", ',') == Words{"a", "", "b"});
  CHECK(split("", ',') == Words{""});
  CHECK(split_list(" a ;, b c,", ",;") == Words{"a", "b c"});
  CHECK(parse_number(" +1.5e3 ") == 1500);
  for (const char* bad : {"", "inf", "1D3", "+-1", "1x"}) CHECK_FALSE(parse_number(bad));
  CHECK(parse_any_number("\u22121D3") == -1000);
  CHECK(std::isnan(parse_any_number("nan").value_or(0)));
  CHECK_FALSE(parse_any_number("1x"));
}

}  // namespace tune::test
