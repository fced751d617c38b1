// Durations, sizes, values and text, as people write them.
#include "base/units.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "results/records/value.hpp"
#include "tests/support/catch.hpp"

namespace tune {

TEST_CASE("durations and sizes are read as people write them") {
  CHECK(parse_seconds("60s") == 60);
  CHECK(parse_seconds("1.5h") == 5400);
  CHECK(parse_seconds(" 2 Min ") == 120);
  CHECK(parse_seconds("1h30m") == 5400);
  CHECK(parse_seconds("250ms") == 0.25);
  CHECK(parse_seconds("7") == 7);
  CHECK(parse_bytes("12GB") == 12'000'000'000);
  CHECK(parse_bytes("12 GiB") == 12ULL << 30);
  CHECK(parse_bytes("12g") == 12ULL << 30);
  CHECK(parse_bytes("1.5MiB") == 3 << 19);
  CHECK(parse_share("25 %") == 0.25);
  for (const char* bad : {"", "-1s", "0s", "5 parsecs", "nan", "1,5h", "1e400s", "1h30"})
    CHECK_THROWS_AS(parse_seconds(bad), InputError);
  for (const char* bad : {"", "0", "12 GiBs", "1e30", "GB", "1,5GB"})
    CHECK_THROWS_AS(parse_bytes(bad), InputError);
  for (const char* bad : {"25", "101%", "-5%"}) CHECK_THROWS_AS(parse_share(bad), InputError);
}

TEST_CASE("figures have three digits") {
  CHECK(format_ms(0.012345) == "12.3 us");
  CHECK(format_figure(4.04e-16) == "4.04e-16");
  CHECK(format_ms(0.9996) == "1.00 ms");
  CHECK(format_ms(4131) == "4.13 s");
  CHECK(format_interval_ms(1.5, 2.5) == "1.50 ms to 2.50 ms");
  CHECK(format_interval_ms(2e-15, 8e10) == "too noisy to bound");
  CHECK(format_bytes(1023) == "1023 B");
  CHECK(format_bytes(3ULL << 29) == "1.50 GiB");
}

TEST_CASE("values take the type of their declaration") {
  CHECK(parse_like(std::int64_t{}, "1e6") == Value(1'000'000));
  CHECK(parse_like(std::int64_t{}, "1_000") == Value(1000));
  CHECK_FALSE(parse_like(std::int64_t{}, "1.5"));
  CHECK(parse_like(true, "False") == Value(false));
  CHECK(parse_like(0.0, "2") == Value(2.0));
  CHECK(parse_like(std::string(), "007") == Value("007"));
}

TEST_CASE("users' text stays text") {
  CHECK(shell_quote("a b'$(x)") == R"('a b'\''$(x)')");
  CHECK(shell_quote("n=5") == "n=5");
  CHECK(printable("a\x1b[2J\nb") == "a\\x1b[2J\\nb");
  CHECK(shorten("ééééé", 6) == "é...");
  CHECK(align_columns({{"é", "1"}, {"abc", "2"}}) == "é    1\nabc  2\n");
}

}  // namespace tune
