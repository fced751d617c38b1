// An import understands a unit, a date and an objective, or refuses them.
#include "results/formats/import.hpp"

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
  CHECK(import_text("use_timestamp,time_ms\n1,2\n").leader()->config.parameters.size() == 1);

  const Sandbox sandbox;
  sandbox.write("card.csv", "date,w,time_ms\n2026-03-01,1,2\n2026-03-02,1,3\n");
  CHECK(sandbox.tune({"import", "card.csv", "--out", "one.jsonl"}).status == 2);
  REQUIRE(sandbox.tune({"import", "card.csv", "--out", "runs"}).status == 0);
  CHECK(run_files_in(sandbox.path("runs")).size() == 2);
}

TEST_CASE("a number keeps its spelling through CSV and T4") {
  const Run run = import_text(t4_json(import_text("w,time_ms\n3.10,1\n007,2\n")));
  CHECK(to_string(winner_of(run)) == "3.10");
  CHECK(to_string(run.trials.all().back().config.parameters) == "w=007");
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
