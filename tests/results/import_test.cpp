// An import understands a unit, a date and an objective, or refuses them.
#include "results/formats/import.hpp"

#include <fmt/core.h>

#include "base/random.hpp"
#include "base/text.hpp"
#include "results/formats/exports.hpp"
#include "results/store/run_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

Run import_text(const std::string& text, const ImportOptions& given = {}) {
  return imported_run(parse_recording(text, "f"), "f", given);
}

std::string import_refusal(const std::string& text) {
  return error_of([&] { import_text(text); });
}

std::string t4_with(const std::string& metadata, const std::string& measurements) {
  return R"({"metadata": {)" + metadata +
         R"(}, "results": [{"configuration": {"w": 1}, "invalidity": "correct",
    "times": {"runtimes": [2000]}, "measurements": [)" +
         measurements + "]}]}";
}

std::string timed_in(const std::string& unit) {
  return R"({"name": "time", "value": 2000, "unit": ")" + unit + "\"}";
}

std::string cache_tuned_for(const std::string& objective,
                            const std::string& date = "2025-05-06 07:08:09+02:00") {
  return R"({"tune_params_keys": ["w"], "objective": )" + objective + R"(, "cache": {
    "1": {"w": 1, "time": 1, "nvml_energy": 9, "GB/s": 5, "psnr": 30, "timestamp": ")" +
         date + R"("},
    "2": {"w": 2, "time": 2, "nvml_energy": 3, "GB/s": 4, "psnr": 20},
    "3": {"w": 3, "time": 3, "nvml_energy": 5, "GB/s": 8, "psnr": 40},
    "4": {"w": 4, "__error__": "RuntimeFailedConfig"}}})";
}

struct DatedEntry {
  std::size_t w = 0;
  std::string date;
};

std::string dated_t4(const std::vector<DatedEntry>& entries) {
  Words results;
  for (const auto& [w, date] : entries)
    results.push_back(
        fmt::format(R"({{"timestamp": "{}", "configuration": {{"w": {}}}, "measurements": [{}]}})", date, w,
                    timed_in("ms")));
  return R"({"metadata": {"kernel_name": "blur"}, "results": [)" + join(results, ",") + "]}";
}

std::string dated_cache(const std::vector<DatedEntry>& entries) {
  Words results;
  for (const auto& [w, date] : entries)
    results.push_back(fmt::format(R"("{1}": {{"timestamp": "{0}", "w": {1}, "time": 2}})", date, w));
  return R"({"kernel_name": "blur", "tune_params_keys": ["w"], "cache": {)" + join(results, ",") + "}}";
}

Value winner_of(const Run& run) {
  return run.leader()->config.parameters.at("w");
}

}  // namespace

TEST_CASE("T4's units are understood or refused") {
  for (const char* unit : {"us", "\u00B5s", "\u03BCs", "\\u00b5s", "usec", "Microseconds"}) {
    const Trial trial = import_text(t4_with(R"("timeunit": "ms")", timed_in(unit))).trials.all().front();
    CHECK(trial.time_ms == 2);
    CHECK(trial.samples_ms == Samples{{2}});
  }
  CHECK(import_text(t4_with(R"("timeunit": "Seconds")", timed_in(""))).leader()->time_ms == 2e6);
  CHECK_CONTAINS(import_refusal(t4_with(R"("timeunit": "ms")", timed_in("cycles"))), "the unit 'cycles'");
  CHECK_CONTAINS(import_refusal(t4_with(R"("timeunit": "millicycles")", timed_in(""))),
                 "the unit 'millicycles'");
  CHECK_CONTAINS(import_refusal(t4_with("", timed_in(""))), "its time has no unit");
  CHECK_CONTAINS(import_refusal(t4_with("", R"({"name": "time", "value": "1,5", "unit": "ms"})")),
                 "not '1,5'");
  CHECK_CONTAINS(import_refusal(replace_all(t4_with("", timed_in("ms")), "correct", "fine")),
                 "its invalidity 'fine'");

  const std::string figures = R"(, {"name": "energy", "value": 500, "unit": "mJ"},
    {"name": "memory", "value": 2, "unit": "MiB"}, {"name": "power", "value": 7, "unit": "%"})";
  const Trial trial = import_text(t4_with("", timed_in("ms") + figures)).trials.all().front();
  CHECK(trial.energy_j == 0.5);
  CHECK(trial.peak_bytes == 2 << 20);
  CHECK(!trial.power_w);
  CHECK(trial.metrics == Metrics{{"power (%)", 7}});
}

TEST_CASE("an import ranks by the file's objective") {
  CHECK(winner_of(import_text(cache_tuned_for(R"(["time"])"))) == Value(1));
  CHECK(winner_of(import_text(cache_tuned_for(R"("nvml_energy")"))) == Value(2));
  CHECK(winner_of(import_text(cache_tuned_for(R"("GB/s")"))) == Value(3));
  CHECK(winner_of(import_text(replace_all(cache_tuned_for(R"("GB/s")"), ": 4, \"psnr", ": 1e20, \"psnr"))) ==
        Value(3));
  CHECK_CONTAINS(import_refusal(cache_tuned_for(R"("psnr")")), "give --maximize psnr");
  CHECK_CONTAINS(import_refusal(cache_tuned_for(R"(["time", "GB/s"])")), "the objectives time, GB/s");
  CHECK_CONTAINS(import_refusal(cache_tuned_for(R"("loss")")), "no value of the objective 'loss'");
  CHECK_CONTAINS(
      import_refusal(R"({"tune_params_keys": [], "objective": "gain", "cache": {"": {"gain": 1}}})"),
      "the objective 'gain' and has no time");

  const Run chosen =
      import_text(cache_tuned_for(R"("psnr")"), {.goal = goal_for("psnr", Direction::maximize)});
  CHECK(winner_of(chosen) == Value(3));
  CHECK(winner_of(import_text(t4_json(chosen))) == Value(3));
}

TEST_CASE("an import ranks by the objective's own figure, in one unit") {
  for (const char* other : {"ps_energy", "energy"}) {
    const std::string cache = R"({"tune_params_keys": ["w"], "objective": "nvml_energy", "cache": {
      "1": {"w": 1, "time": 1, "nvml_energy": 3, "OTHER": 1}, "2": {"w": 2, "time": 2, "nvml_energy": 2, "OTHER": 5}}})";
    CHECK(import_text(replace_all(cache, "OTHER", other)).leader()->energy_j == 2);
  }
  const auto t4 = [](const std::string& name, const std::string& first_unit, const std::string& second_unit) {
    const std::string entry = R"({"configuration": {"w": #}, "objectives": ["NAME"], "measurements": [)" +
                              timed_in("ms") + R"(, {"name": "NAME", "value": #, "unit": ")";
    const std::string entries = replace_all(entry, "#", "2") + first_unit + "\"}]}," +
                                replace_all(entry, "#", "900") + second_unit + "\"}]}";
    return replace_all(R"({"results": [)" + entries + "]}", "NAME", name);
  };
  CHECK(winner_of(import_text(t4("cost", "s", "ms"))) == Value(900));
  CHECK(import_text(t4("GB/s", "TB/s", "GB/s")).leader()->metrics == Metrics{{"GB/s", 2000}});
  CHECK_CONTAINS(import_refusal(t4("cost", "EUR", "USD")), "gives the objective as 'cost (USD)'");
  CHECK_CONTAINS(import_refusal(t4("energy", "J", "")), "gives the objective as 'energy (no unit)'");
  const Run unitless = import_text(t4("energy", "", ""));
  CHECK(!unitless.leader()->energy_j);
  CHECK(unitless.leader()->metrics == Metrics{{"energy (no unit)", 2}});
}

TEST_CASE("a CSV table's column of dates dates its runs") {
  const auto starts = [](const std::string& text) {
    Words dates;
    for (const Recording& part : split_by_date(parse_recording(text, "f"), "f")) {
      const Run run = imported_run(part, "f", {});
      CHECK(run.leader()->config.parameters.size() == 1);
      dates.push_back(run.header.started.substr(5, 8));
    }
    return dates;
  };
  CHECK(starts("w,time_ms,timestamp\n1,2,2026-03-02 08:00+09:00\n2,1,2026-03-05 08:00+09:00\n") ==
        Words{"03-01T23"});
  CHECK(starts("w,time_ms,at\n1,2,2026-03-02T08:00Z\n1,1,2026-03-02T08:01Z\n1,1,2026-03-02T12:00Z\n") ==
        Words{"03-02T08", "03-02T12"});
  CHECK(starts("Date,w,time_ms\n2026-04-01,1,2\n,2,1\n2026-03-01,3,5\n") == Words{"03-01T00", "04-01T00"});
  CHECK_CONTAINS(error_of([&] { starts("date,w,time_ms\n01/02/2026,1,2\n"); }), "in the column 'date'");
  CHECK_CONTAINS(error_of([&] { starts("date,w,time_ms\n01/02/2026,1,2\n02/02/2026,1,3\n"); }),
                 "under several dates");
  CHECK_CONTAINS(error_of([&] { starts("date,w,time_ms\n46083,1,2\n"); }), "in the column 'date'");
  CHECK(import_text("use_timestamp,time_ms\n1,2\n").leader()->config.parameters.size() == 1);

  const Sandbox sandbox;
  sandbox.write("card.csv", "date,w,time_ms\n2026-03-01,1,2\n2026-03-02,1,3\n");
  CHECK(sandbox.tune({"import", "card.csv", "--out", "one.jsonl"}).status == 2);
  REQUIRE(sandbox.tune({"import", "card.csv", "--out", "runs"}).status == 0);
  CHECK(run_files_in(sandbox.path("runs")).size() == 2);
}

TEST_CASE("random tunings in one T4 file or cache are told apart, and one that is resumed stays whole") {
  Random random(5);
  for (int round = 0; round < 40; ++round) {
    std::vector<DatedEntry> entries;
    Words expected;
    std::size_t day = 1;
    for (std::size_t tunings = 1 + random.below(3); tunings > 0; --tunings) {
      const std::size_t resumed = random.below(3);
      expected.push_back(fmt::format("blur 2026-03-{:02}T23:59:00Z {}", day, 2 + resumed));
      entries.push_back({.w = 0, .date = fmt::format("2026-03-{:02} 23:59:00.5+00:00", day)});
      for (const std::size_t w : {1, 0})
        entries.push_back({.w = w, .date = fmt::format("2026-03-{:02} 09:01:00+09:00", day + 1)});
      for (std::size_t w = 2; w < 2 + resumed; ++w)
        entries.push_back({.w = w, .date = fmt::format("2026-03-{:02} 00:00:00 UTC", day + 2 * w - 1)});
      day += 7;
    }
    std::swap(entries.front(), entries[random.below(entries.size())]);
    for (const std::string& text : {dated_t4(entries), dated_cache(entries)}) {
      Words found;
      for (const Recording& part : split_by_date(parse_recording(text, "f"), "f")) {
        const Run run = imported_run(part, "f", {});
        found.push_back(
            fmt::format("{} {} {}", run.header.plugin, run.header.started, run.trials.all().size()));
      }
      REQUIRE(found == expected);
    }
  }
}

TEST_CASE("timestamps without a zone are refused for good only if they show several tunings") {
  const auto count = [](const std::string& later) {
    const std::string text = dated_t4({{.w = 1, .date = "2026-03-02 08:00:00"}, {.w = 1, .date = later}});
    return split_by_date(parse_recording(text, "f"), "f").size();
  };
  CHECK(count("2026-03-02 08:00:09") == 1);
  CHECK_CONTAINS(error_of([&] { count("2026-04-02 08:00:00"); }), "under several dates");
}

TEST_CASE("a CSV table's other results are no parameters") {
  const std::string table =
      "w,time_ms,Energy (mJ),GFLOP/s,compileTime,time_std,peak_memory_mib,occupancy,psnr\n"
      "1,1,9000,50.5,310,0.01,2,50%,30.25\n2,2,3000,80,305,0.02,2,50%,31.5\n"
      "3,3,5000,20,320,0.01,4,75%,29.75\n4,4,7000,10,311,0.03,4,75%,28.1\n5,,,,,,,,\n";
  const Run run = import_text(table);
  const Trial& first = run.trials.all().front();
  CHECK(first.config.parameters == Values{{"w", 1}});
  CHECK(first.energy_j == 9);
  CHECK(first.peak_bytes == 2 << 20);
  CHECK(first.metrics.at("psnr") == 30.25);
  CHECK_CONTAINS(run.summary->notes.at(0), "not as parameters: Energy (mJ), GFLOP/s");
  CHECK(winner_of(import_text(table, {.goal = goal_for("energy", Direction::minimize)})) == Value(2));
  CHECK(winner_of(import_text(table, {.goal = goal_for("GFLOP/s", Direction::maximize)})) == Value(2));

  const Run remarked = import_text("w,time_ms,energy_j,Notes\n1,1,?,loud\n2,2,3.5,\n3,3,4.5,\n");
  CHECK(remarked.leader()->config.parameters == Values{{"w", 1}});
  CHECK_CONTAINS(remarked.summary->notes.at(1), "f:2: energy_j is no number");

  const std::string history =
      "date;w;energy_j;time_ms\n2026-03-01;1;4,5;2\n2026-03-01;2;5;1\n2026-03-02;1;4,25;2\n2026-03-02;2;6;"
      "1\n";
  CHECK(split_by_date(parse_recording(history, "f"), "f").at(1).rows.at(0).energy_j == 4.25);
}

TEST_CASE("a CSV table's parameter may be named like a result") {
  for (const char* text :
       {"w,power,time_ms\n1,100,4\n1,150,3\n2,100,2\n2,150,1\n", "w,sleep_us,time_ms\n1,5,4\n1,7,3\n1,9,1\n",
        "w,power,time_ms\n1,100,4\n1,150,3\n2,100,2\n", "w,power_limit_w,time_ms\n1,100,4\n2,150,3\n",
        "w,low_power,time_ms\n1,0,4\n2,1,3\n", "w,energy,time_ms\n1,low,4\n2,high,3\n",
        "w,result,time_ms\n1,0,4\n2,1,3\n", "w,rate,time_ms\n1,0.11,4\n2,0.52,3\n3,0.37,3\n4,0.93,3\n",
        "w,time_ms,rate\n1,4,0.1\n1,3,0.2\n1,2,0.3\n2,1,0.4\n"}) {
    INFO(text);
    CHECK(import_text(text).leader()->config.parameters.size() == 2);
  }
}

TEST_CASE("a CSV row that its table calls wrong does not win") {
  for (const char* text : {"w,time_ms,correct\n1,1,False\n2,2,True\n", "w,is_valid,time_ms\n1,0,1\n2,1,2\n",
                           "w,Status,time_ms\n1,compile error,0\n2,OK,2\n"})
    CHECK(import_text(text).leader()->config.parameters == Values{{"w", 2}});
  CHECK_CONTAINS(import_refusal("w,status,time_ms\n1,ok,1\n2,odd,2\n"), "f:3: status is 'odd'");
}

TEST_CASE("a CSV table's outcomes are understood in each spelling, or refused") {
  for (const char* text :
       {"w,correct,time_ms\n1,0.0,1\n2,1.0,2\n3,,\n", "w;time_ms;valid\n1;1,5;0,0\n2;2,5;1,0\n",
        "w,time_ms,Passed?\n1,1,n\n2,2,y\n", "w,time_ms,runStatus\n1,1,failed\n2,2,no errors\n",
        "w,time_ms,error_message\n1,1,launch failure\n2,2,\n", "w,time_ms,failed\n1,1,1\n2,2,0\n",
        "w,time_ms,status\n1,1,wrong\n2,2,\n", "w,time_ms,output_check\n1,1,FAIL\n2,2,PASS\n"}) {
    INFO(text);
    CHECK(import_text(text).leader()->config.parameters == Values{{"w", 2}});
  }
  CHECK_CONTAINS(import_refusal("w,time_ms,correct\n1,1,FAUX\n2,2,VRAI\n"), "f:2: correct is 'FAUX'");
  CHECK_CONTAINS(import_refusal("w,time_ms,passed\n1,1,\n2,2,yes\n"), "f:2: passed is ''");
  CHECK_CONTAINS(import_refusal("w,time_ms,exit_status\n1,1,1\n2,2,0\n"), "f:2: exit_status is '1'");
  CHECK_CONTAINS(import_refusal("w,time_ms,error\n1,1,odd\n2,2,\n"), "f:2: error is 'odd'");
}

TEST_CASE("a CSV table's parameter is not lost for its name") {
  for (const char* text :
       {"w,stamp_bytes,time_ms\n1,65536,4\n2,32768,3\n", "w,stamp_shape,time_ms\n1,16x16,4\n",
        "w,verified,time_ms\n1,0,4\n1,1,3\n2,0,2\n2,1,1\n", "w,std,time_ms\n1,11,4\n2,14,3\n3,11,2\n4,14,1\n",
        "w,bounds_check,time_ms\n1,true,4\n2,false,3\n"}) {
    INFO(text);
    CHECK(import_text(text).leader()->config.parameters.size() == 2);
  }
  CHECK_CONTAINS(import_refusal("w,valid,time_ms\n1,0,1\n1,1,3\n2,1,2\n"), "f:1: the column 'valid' may be");
  CHECK_CONTAINS(import_refusal("w,wait_time,time_ms\n1,5,1\n2,9,3\n"), "f:1: the column 'wait_time' may be");
}

TEST_CASE("the unit in a CSV column's name keeps its case") {
  const auto first = [](const std::string& name) {
    return import_text("w,time_ms," + name + "\n1,1,2\n").trials.all().front();
  };
  CHECK(first("Energy [MJ]").energy_j == 2e6);
  CHECK(first("energy_mj").energy_j == 2e-3);
  CHECK(first("ENERGY_MJ").metrics.at("ENERGY_MJ") == 2);
  CHECK(first("Memory (Gb)").metrics.at("memory (Gb)") == 2);
}

TEST_CASE("NaN in a field of T4 that may be missing is no value") {
  const Run run = import_text(R"({"metadata": {"timeunit": "seconds"}, "results": [{"configuration": {"w": 1},
    "timestamp": NaN, "invalidity": NaN, "measurements": [{"name": "time", "value": 2, "unit": NaN}]}]})");
  CHECK(run.leader()->time_ms == 2000);
}

TEST_CASE("a number keeps its spelling through CSV and T4") {
  const Run run = import_text(t4_json(import_text("w,time_ms\n3.10,1\n007,2\n")));
  CHECK(to_string(winner_of(run)) == "3.10");
  CHECK(to_string(run.trials.all().back().config.parameters) == "w=007");
}

TEST_CASE("Python's infinities and None are different values of a parameter") {
  const Run run = import_text(R"({"tune_params_keys": ["w"], "cache": {"inf": {"w": Infinity, "time": 1},
    "-inf": {"w": -Infinity, "time": 2}, "None": {"w": null, "time": NaN}}})");
  CHECK(run.trials.all().size() == 3);
  CHECK(winner_of(run) == Value("Infinity"));
  CHECK(run.trials.all().back().status == Status::invalid);
}

TEST_CASE("an import keeps the file's date, or asks for one") {
  CHECK(import_text(cache_tuned_for("null")).header.started == "2025-05-06T05:08:09Z");
  const std::string local = cache_tuned_for("null", "2025-05-06 07:08:09");
  CHECK_CONTAINS(import_refusal(local), "names no time zone; say when it was measured, as --date");
  CHECK(import_text(local, {.provenance = {.time = "2025-01-01T00:00:00Z"}}).header.started ==
        "2025-01-01T00:00:00Z");
  CHECK(parse_recording(local, "f").rows.size() == 4);
  CHECK_CONTAINS(join(import_text("w,time_ms\n1,2\n").summary->notes, " "), "the file has no date");
}

TEST_CASE("each import of other results is a run, and a repeated one is none") {
  const Sandbox sandbox;
  sandbox.write("may.json", cache_tuned_for("null"));
  sandbox.write("june.json", cache_tuned_for("null", "2025-06-06 07:08:09Z"));
  sandbox.write("card.csv", "w,time_ms\n1,2\n");
  const Words import{"import", "may.json", "june.json", "card.csv", "--machine", "card", "--out", "runs"};
  REQUIRE(sandbox.tune(import).status == 0);
  CHECK(run_files_in(sandbox.path("runs")).size() == 3);
  sandbox.write("card.csv", "w,time_ms\n1,3\n");
  CHECK_CONTAINS(sandbox.tune(import).out, "holds june.json already");
  const std::vector<std::filesystem::path> files = run_files_in(sandbox.path("runs"));
  REQUIRE(files.size() == 4);
  CHECK(read_run(files[1]).header.started == "2025-06-06T07:08:09Z");
  CHECK(read_run(files[3]).leader()->time_ms == 3);
}

}  // namespace tune::test
