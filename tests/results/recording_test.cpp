// Recorded spaces in every format give the same rows.
#include "results/formats/recordings/recording.hpp"

#include <algorithm>
#include <cmath>

#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

void check_two_rows(const std::string& text) {
  INFO(text);
  const RecordedTrials trials = parse_recording(text, "f").rows;
  REQUIRE(trials.size() == 2);
  CHECK(trials[0].config.parameters == Values{{"block", 32}, {"mode", "a,b"}});
  CHECK(trials[0].time_ms == 1.5);
  CHECK(trials[1].config.parameters.at("block") == Value(64));
  CHECK(trials[1].status != Status::ok);
}

constexpr const char* cache_start = R"({"tune_params_keys": ["block", "mode"], "cache": {
"32,a": {"block": 32, "mode": "a,b", "time": 1.5, "power": NaN},
"64,a": {"block": 64, "mode": "}", "time": "RuntimeFailedConfig"})";

}  // namespace

TEST_CASE("a CSV table reads the same as spreadsheets save it") {
  check_two_rows("block,mode,time_ms\n32,\"a,b\",1.5\n64,c,\n");
  check_two_rows("\xEF\xBB\xBFMy runs;;\r\n\r\nblock;mode;Time (ms);\r\n32;a,b;1,5;\r\n;;\r\n64;c;#N/A;");
  check_two_rows("# comment \"\n\tblock\ttime_ms\tmode\r0\t 32.0 \t1.5\ta,b\r1\t64\tNaN\tc");
}

TEST_CASE("a Kernel Tuner cache reads the same finished or not") {
  for (const char* end : {"}}", ",", "", ",\n\"96,a\": {\"block\": 9", ",\n\"96,"})
    check_two_rows(cache_start + std::string(end));
}

TEST_CASE("T4 is read with its units and its failures") {
  check_two_rows(R"({"results": [
    {"configuration": {"block": 32, "mode": "a,b"}, "invalidity": "correct", "measurements": [{"name": "TotalDuration", "value": 1500, "unit": "Microseconds"}]},
    {"configuration": {"block": 64, "mode": "c"}, "invalidity": "correctness", "measurements": [{"name": "time", "value": 0.1}]}]})");
}

TEST_CASE("a bad table is refused with its line") {
  const auto error = [](const std::string& text) { return error_of([&] { parse_recording(text, "f"); }); };
  CHECK_CONTAINS(error("a,time_ms\n1,2\n2,fast\n"), "f:3: time_ms must be a positive number");
  CHECK_CONTAINS(error("a,time_ms\n1,2,5\n"), "f:2: the row has 3 cells");
  CHECK_CONTAINS(error("a,time_ms\n1,\"1,234\"\n"), "not '1,234'");
  CHECK_CONTAINS(error("a,b\n1,2\n"), "is no recorded space");
  CHECK_CONTAINS(error("a,time_ms\n"), "holds no configuration");
  CHECK_CONTAINS(error("\x1F\x8B\x08"), "f: the gzip data is damaged or cut short");
  CHECK_CONTAINS(error(R"({"results": [{"configuration": {}, )"), "truncated");
  CHECK_CONTAINS(error(cache_start + std::string(",\n\"x\": {\"block\": 1}}}")),
                 "f:4: in the entry that starts here: it lacks the parameter mode");
}

TEST_CASE("the CSV and the gzipped cache and T4 of one space agree", "[data]") {
  SKIP_UNLESS(!test_data("spaces").empty(), "TUNE_TEST_DATA has no spaces");
  const auto times = [](const std::string& name) {
    std::vector<double> all;
    for (const Trial& row : read_recording(test_data("spaces") / name).rows)
      all.push_back(row.time_ms.value_or(0));
    std::ranges::sort(all);
    return all;
  };
  const std::vector<double> csv = times("convolution__a100.csv");
  CHECK(csv.size() == 4362);
  CHECK(std::ranges::count(csv, 0) == 161);
  for (const char* name : {"convolution__a100.ktcache.json.gz", "convolution__a100.t4.json.gz"}) {
    CHECK(
        std::ranges::equal(times(name), csv, [](double a, double b) { return std::abs(a - b) <= 1e-5 * b; }));
  }
}

}  // namespace tune::test
