// Recorded spaces in every format give the same rows.
#include "results/formats/recordings/recording.hpp"

#include <algorithm>
#include <cmath>

#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/table_styles.hpp"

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

TEST_CASE("a CSV table's time has the unit of its column or of its cell") {
  for (const std::string name :
       {"time_us", "Time (\u00B5s)", "time [\u03BCs]", "time (\xB5s)", "time in microseconds"})
    check_two_rows("block;mode;" + name + "\n32;a,b;1500\n64;c;#DIV/0!\n");
  check_two_rows("sep=:\nblock:mode:time/s\n32:a,b:0,0015\n64:c:\n");
  check_two_rows("block;mode;time\n32;a,b;1500 us\n64;c;\nAverage;;1500 us\n");
  check_two_rows("Time;noon\nblock;mode;time_ns\n32;a,b;1.500.000\n64;c;\n");
  const auto error = [](const std::string& text) { return error_of([&] { parse_recording(text, "f"); }); };
  CHECK_CONTAINS(error("a,time\n1,2\n"), "the column 'time' names no unit");
  CHECK_CONTAINS(error("a,time (cycles)\n1,2\n"), "the column 'time (cycles)' names no unit");
  CHECK_CONTAINS(error("a,time_us,time_s\n1,2,3\n"), "both time_us and time_s");
  CHECK_CONTAINS(error("a,time_ms\n1,2\n#REF!,3\n"), "f:3: a is #REF!");
  CHECK_CONTAINS(error("a,time_ms\n\"x,2\ny,3\n"), "f:2: a quote opens a cell");
  CHECK_CONTAINS(error("PK\x03\x04"), ".xlsx");
  CHECK(error("PAR1,time_ms\n1,2\n").empty());
}

TEST_CASE("a column's min and h are units only in brackets or after a word that says so") {
  for (const std::string name : {"time (min)", "Time [min]", "time_in_min", "time_minutes"})
    CHECK(parse_recording("a," + name + "\n1,2\n", "f").rows.at(0).time_ms == 120'000);
  CHECK(parse_recording("a,time_min,time\n1,2,3 ms\n", "f").rows.at(0).time_ms == 3);
  CHECK(parse_recording("a,time_min,time_us\n1,2,3000\n", "f").rows.at(0).time_ms == 3);
  for (const std::string names : {"time_min,b", "time_h,b", "time (min),time (max)"})
    CHECK_CONTAINS(error_of([&] { parse_recording("a," + names + "\n1,2,3\n", "f"); }), "names no unit");
}

TEST_CASE("a recorded time whose digits may be grouped is refused or noted") {
  for (const char* text : {"n;time_ns\n1;1,500\n2;950\n", "n\ttime_ns\n1\t1.234\n2\t950\n"})
    CHECK_CONTAINS(error_of([&] { parse_recording(text, "f"); }),
                   "f:2: time_ns must be a number beyond doubt");
  const Recording noted = parse_recording("n;time_ns\n1;15.125\n2;1.200\n", "f");
  CHECK_CONTAINS(noted.notes.at(0), "'15.125' is read as 15.125");
  CHECK(parse_recording("n,time_ms\n1,1.234\n2,2\n", "f").notes.empty());
}

TEST_CASE("a header or a failed row may start with the mark of a comment") {
  check_two_rows("# made by hand\n#block,mode,time_ms\n32,\"a,b\",1.5\n64,c,\n");
  check_two_rows("# block;mode;time_ms\n32;a,b;1.5\n64;c;\n");
  CHECK(parse_recording("c,time_ms\n#ff0000,2.5\n#00ff00,\n", "f").rows.at(1).status == Status::invalid);
}

TEST_CASE("different cells of a parameter stay different values") {
  const auto column = [](const std::string& rows) {
    std::vector<Value> values;
    for (const Trial& row : parse_recording("p,time_ms\n" + rows, "f").rows)
      values.push_back(row.config.parameters.at("p"));
    return values;
  };
  using Column = std::vector<Value>;
  CHECK(column("2.1,1\n2.10,1\n2.9,1\n") == Column{"2.1", "2.10", "2.9"});
  CHECK(column("007,1\n7,1\n") == Column{Value("007"), Value("7")});
  CHECK(column("9007199254740993,1\n9007199254740992,1\n") ==
        Column{Value("9007199254740993"), Value("9007199254740992")});
  CHECK(column("512,1\n\"1,024\",1.5\nauto,1\n") == Column{512, 1024, "auto"});
  CHECK(column("\"8,8\",1.5\n\"128,128\",1\n") == Column{Value("8,8"), Value("128,128")});
  CHECK(column("\"8,8\",1.250\n") == Column{Value("8,8")});
  CHECK(column("#ff0000,1\n#00ff00,2\n") == Column{Value("#ff0000"), Value("#00ff00")});
  CHECK(column("tree,1\nscan,2\nsum,4\n") == Column{"tree", "scan", "sum"});
  CHECK(column("tree,1\nscan,2\nAverage,1.5\n") == Column{"tree", "scan"});
  CHECK(column("1,1\n2,2\nTotal,3\nMin,1\n") == Column{1, 2});
  const Recording commented = parse_recording("p,time_ms\n1,1\n#2,2\n", "f");
  CHECK_CONTAINS(commented.notes.at(0), "f:3: this line looks like a row");
}

TEST_CASE("random recorded tables read back the same in every style") {
  Random random(16);
  for (int round = 0; round < 200; ++round) {
    const TableStyle style = random_table_style(random);
    const bool in_seconds = random.below(2) == 0;
    std::string text = style.start + style.line({"block", in_seconds ? "Time [s]" : "time_ms", "mode"});
    RecordedTrials expected;
    for (std::int64_t block = 1; block < 40'000; block *= 3) {
      // A half shows the decimal mark.
      const std::int64_t eighths =
          block == 1 ? 12 : static_cast<std::int64_t>(random.below(1 << random.below(24)));
      const std::string mode = Words{"plain", "two\nlines", "5\" nail", "a,b;c|d"}[random.below(4)];
      text += style.line({style.number(8 * block), eighths == 0 ? "" : style.number(eighths), mode});
      std::optional<double> time_ms;
      if (eighths > 0) time_ms = static_cast<double>(eighths) / 8 * (in_seconds ? 1000 : 1);
      expected.push_back(recorded_trial({{"block", block}, {"mode", mode}}, time_ms));
    }
    INFO(text);
    const RecordedTrials rows = parse_recording(text, "f").rows;
    REQUIRE(std::ranges::equal(rows, expected, {}, &Trial::config, &Trial::config));
    REQUIRE(std::ranges::equal(rows, expected, {}, &Trial::time_ms, &Trial::time_ms));
  }
}

TEST_CASE("a Kernel Tuner cache reads the same finished or not") {
  for (const char* end : {"}}", ",", "", ",\n\"96,a\": {\"block\": 9", ",\n\"96,"})
    check_two_rows(cache_start + std::string(end));
}

TEST_CASE("T4 is read with its units and its failures") {
  check_two_rows(R"({"results": [
    {"configuration": {"block": 32, "mode": "a,b"}, "invalidity": "correct", "measurements": [{"name": "TotalDuration", "value": 1500, "unit": "Microseconds"}]},
    {"configuration": {"block": 64, "mode": "c"}, "invalidity": "correctness", "measurements": [{"name": "time", "value": 0.1}]}]})");
  const char* bound =
      R"({"results": [{"configuration": {"a": 1}, "measurements": [{"name": "time", "value": "<0.1"}]}]})";
  CHECK_CONTAINS(error_of([&] { parse_recording(bound, "f"); }), "must be one number");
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
