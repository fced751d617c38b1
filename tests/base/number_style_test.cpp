// How tables spell their numbers, and how files spell their dates.
#include "base/number_style.hpp"

#include "base/timestamp.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {

TEST_CASE("a number that has one reading needs no context") {
  const NumberStyle style(';');
  for (const char* cell :
       {"1234567.5", "1234567,5", "1,234,567.5", "1.234.567,5", "1 234 567,5", "1'234'567.5",
        "1\u202F234\u202F567,5", "1\u2019234\u2019567.5", "12,34,567.5", "1,2345675E+06"}) {
    INFO(cell);
    CHECK(style.number(0, cell) == 1234567.5);
  }
  CHECK(style.number(0, "\u22121.250,5") == -1250.5);
  CHECK(style.number(0, "0,125") == 0.125);
  for (const char* cell :
       {"1,", "1,2,3", "1.2.3", "1,234.567,8", "12 34", "1,234 567.5", "01.02.2024", "1,234,56"}) {
    INFO(cell);
    CHECK(!readings_of(cell).is_number());
  }
}

TEST_CASE("an ambiguous number follows its column, then its table, then the separator") {
  const auto read = [](char separator, const Words& column, const Words& other) {
    NumberStyle style(separator);
    for (const std::string& cell : column) style.learn(0, cell);
    for (const std::string& cell : other) style.learn(1, cell);
    return style.number(0, column.front());
  };
  CHECK(read(';', {"2.500", "7,5"}, {"0.5"}) == 2500);
  CHECK(read(';', {"2.500", "7.5"}, {"0,5"}) == 2.5);
  CHECK(read(';', {"2.500"}, {"0,5"}) == 2500);
  CHECK(read(',', {"2,500"}, {"0.5"}) == 2500);
  CHECK(read(';', {"2,500"}, {}) == 2.5);
  CHECK(read(';', {"2.500", "3.125"}, {}) == 2.5);
  CHECK(read('\t', {"2.500"}, {"a", "b", "c", "1,2"}) == 2.5);
  CHECK(!read(';', {"2.500", "7,5", "7.5"}, {}));
  CHECK(!read(';', {"2.500", "950"}, {}));
  CHECK(!read(';', {"2.500", "19.000"}, {"9.711"}));
  CHECK(!read(';', {"2,500", "950"}, {}));
  CHECK(!read('\t', {"1.234", "950"}, {}));
  CHECK(read(',', {"1.234", "2"}, {}) == 1.234);
  CHECK(!read('\t', {"2,500"}, {}));
  CHECK(!read(',', {"2.500"}, {"1,2"}));
}

TEST_CASE("the points of dates and times are no decimal points") {
  const auto read = [](const Words& dates, const std::string& cell, const std::string& other) {
    NumberStyle style(';');
    for (const std::string& date : dates) style.learn(0, date);
    style.learn(1, cell);
    style.learn(2, other);
    return style.number(1, cell);
  };
  for (const Words& dates : {Words{"01.02", "28.02"}, Words{"15.03", "1.4"}, Words{"11.2024", "12.2024"},
                             Words{"2024.11"}, Words{"9.30", "14.45"}, Words{"1.2.2024"}, Words{"15.03."}}) {
    INFO(dates.front());
    CHECK(!read(dates, "15.000", ""));
    CHECK(read(dates, "15.000", "0.125") == 15);
  }
  for (const Words& sure : {Words{"01.02", "28.02"}, Words{"1.2.2024"}, Words{"15.03."}})
    CHECK(read(sure, "15.000", "2,5") == 15000);
  // These may be numbers, beside which 2,5 is a pair.
  for (const Words& unsure :
       {Words{"15.03", "1.4"}, Words{"11.2024"}, Words{"9.30", "14.45"}, Words{"3.5", "7.5"}}) {
    CHECK(!read(unsure, "15.000", "2,5"));
    CHECK(!read(unsure, "3.217", "2,5"));
  }
  CHECK(!read({"01.02"}, "15.234", ""));
  CHECK(read({"21.5", "19.1"}, "1.013", "") == 1.013);
  CHECK(read({"15.03", "15.87"}, "15.000", "") == 15);
}

TEST_CASE("a timestamp becomes the same moment in UTC, or is refused") {
  for (const char* text :
       {"2024-02-29T23:30:00Z", "2024-02-29 23:30:00 UTC", "2024-03-01 08:30:00.123456+09:00",
        "2024-03-01T05:00+0530", "2024-02-29T15:30:00-08", "20240229T233000Z", "2024-03-01 00:30:00 GMT+1",
        "2024-03-01 01:30:00 +0200"}) {
    CHECK(utc_timestamp(text) == "2024-02-29T23:30:00Z");
  }
  CHECK(utc_timestamp("2024-02-29") == "2024-02-29T00:00:00Z");
  CHECK_CONTAINS(error_of([] { utc_timestamp("2024-02-29 23:30:00"); }), "names no time zone");
  CHECK_CONTAINS(error_of([] { utc_timestamp("2024-02-29 23:30:00 CST"); }), "neither UTC nor an offset");
  for (const char* text : {"2023-02-29T00:00Z", "01/02/2024", "1709249400", "2024-02-29T25:00Z", ""})
    CHECK_CONTAINS(error_of([&] { utc_timestamp(text); }), "is not a date and time");
}

}  // namespace tune::test
