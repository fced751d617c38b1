// tune import and tune export, against other tools' files and readers.
#include "base/text.hpp"
#include "results/store/run_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/invented.hpp"

namespace tune::test {

TEST_CASE("a run survives the way through T4, and comes back as imported") {
  const Sandbox sandbox;
  store(sandbox, "a.jsonl", invent({}));
  REQUIRE(sandbox.tune({"export", "a.jsonl", "--format", "t4", "--out", "a.json"}).status == 0);
  REQUIRE(sandbox.tune({"import", "a.json", "--out", "b.jsonl"}).status == 0);
  const Run run = read_run(sandbox.path("b.jsonl"));
  CHECK(run.header.kind == RunKind::imported);
  CHECK((run.header.plugin == "demo" && run.header.machine == "rig" &&
         run.header.problem == invent({}).header.problem));
  CHECK(run.best() == nullptr);
  CHECK(run.leader()->time_ms == invent({}).best()->time_ms);
  CHECK(run.leader()->peak_bytes == 1 << 28);
  CHECK(run.trials.find(tiled(32, 2))->status == Status::crashed);
  CHECK(run.trials.find(tiled(64, 2))->status == Status::wrong);
  CHECK(!run.trials.find(tiled(64, 2))->time_ms);
  CHECK_CONTAINS(sandbox.refusal({"import", "a.json", "--out", "b.jsonl"}), "exists");
  CHECK_CONTAINS(sandbox.refusal({"import", "a.jsonl", "--out", "c.jsonl"}), "a run file already");
  CHECK_CONTAINS(sandbox.refusal({"bench", "b.jsonl"}), "no checked winner");
}

TEST_CASE("other tuners' files keep their units, failures and power", "[data]") {
  SKIP_UNLESS(!test_data("formats").empty(), "TUNE_TEST_DATA has no formats");
  const auto imported = [](const char* name) {
    const Sandbox sandbox;
    REQUIRE(sandbox.tune({"import", test_data("formats") / name, "--out", "a.jsonl"}).status == 0);
    return read_run(sandbox.path("a.jsonl"));
  };
  const Run cache = imported("cache/hub_convolution_A100_excerpt.json");
  CHECK(cache.header.machine == "NVIDIA A100-PCIE-40GB");
  CHECK(cache.header.started == "2023-12-22T09:54:05Z");
  for (const Run& run : {cache, imported("t4/hub_convolution_A100_excerpt.json")}) {
    for (const Status status : {Status::invalid, Status::crashed})
      CHECK(std::ranges::count(run.trials.all(), status, &Trial::status) == 2);
  }
  CHECK(std::abs(imported("t4/ktt_vector_add.json").trials.all().front().samples_ms.at(0).at(0) - 0.096256) <
        1e-9);
  CHECK(imported("cache/kernel_tuner_A4000_power.json").trials.all().front().power_w == 139.161);
}

TEST_CASE("the A100's convolution costs 1.66x on the A4000 and 20.4x on the MI250X", "[data]") {
  SKIP_UNLESS(!test_data("spaces").empty(), "TUNE_TEST_DATA has no spaces");
  const Sandbox sandbox;
  Words words{"import", "--out", "runs"};
  for (const std::string gpu : {"a100", "a4000", "a6000", "mi250x", "w6600", "w7800"})
    words.push_back(test_data("spaces") / ("convolution__" + gpu + ".csv"));
  REQUIRE(sandbox.tune(words).status == 0);
  const std::string report = sandbox.tune({"report", "runs", "--format", "markdown"}).out;
  CHECK_CONTAINS(report, "| a100 | 1.00x | 1.66x | 1.83x | 20.4x |");
  CHECK_CONTAINS(report, "| 1.52x | block_size_x=256 block_size_y=1 read_only=0 tile_size_x=1");
}

TEST_CASE("exported T4 passes its schema", "[data]") {
  SKIP_UNLESS(!test_data("formats").empty() && has_program("/usr/bin/jsonschema"),
              "it needs TUNE_TEST_DATA and jsonschema");
  const Sandbox sandbox;
  store(sandbox, "a.jsonl", hostile_run({}));
  sandbox.tune({"export", "a.jsonl", "--format", "t4", "--out", "a.json"});
  for (const char* schema : {"T4-1.0.0-results-schema.json", "T4-1.0.0-metadata-schema.json"})
    CHECK_CONTAINS(sandbox.shell("/usr/bin/jsonschema -o pretty -i a.json " +
                                 shell_quote((test_data("formats") / "schemas" / schema).string())),
                   "SUCCESS");
}

TEST_CASE("Google Benchmark's compare.py reads the export") {
  SKIP_UNLESS(std::filesystem::exists("/usr/share/benchmark/compare.py"),
              "libbenchmark-tools is not installed");
  const Sandbox sandbox;
  store(sandbox, "a.jsonl", invent({}));
  store(sandbox, "b.jsonl", invent({.machine = "other", .time_ms = 1.25}));
  for (const std::string name : {"a", "b"})
    sandbox.tune({"export", name + ".jsonl", "--format", "benchmark", "--out", name + ".json"});
  const std::string table =
      sandbox.shell("/usr/bin/python3 /usr/share/benchmark/compare.py --no-color benchmarks a.json b.json");
  for (const char* part : {"demo/n=100_median", "+0.2500", "U Test"}) CHECK_CONTAINS(table, part);
}

}  // namespace tune::test
