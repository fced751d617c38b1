// The table that ends a sweep, and the front of time against memory.
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"
#include "tuner/cli/sweep_text.hpp"

namespace tune::test {
namespace {

Run run_of(std::int64_t n, double cpu_ms, double cuda_ms, double with_transfers_ms) {
  Run run;
  run.header.problem["n"] = n;
  for (const auto& [backend, time_ms] : {std::pair("cpu", cpu_ms), std::pair("cuda", cuda_ms)}) {
    run.trials.record({.config = {backend, "v", {}}, .verified = Verified::final, .time_ms = time_ms});
  }
  run.summary = Summary{.best = Configuration{cpu_ms < cuda_ms ? "cpu" : "cuda", "v", {}},
                        .cuda_other_way_ms = with_transfers_ms};
  return run;
}

}  // namespace

TEST_CASE("a sweep names the crossovers with and without transfers") {
  const std::string text =
      sweep_text({run_of(1000, 90, 3, 50), run_of(10, 1, 2, 5), run_of(100, 9, 2, 10)}, {"n"});
  CHECK_CONTAINS(text, "With the data resident: the GPU overtakes the CPU between n=10 and n=100.");
  CHECK_CONTAINS(text, "With transfers: the GPU overtakes the CPU between n=100 and n=1000.");
  CHECK_CONTAINS(sweep_text({run_of(1, 1, 2, 3), run_of(2, 1, 2, 3)}, {"n"}), "the CPU is faster at every n");
}

TEST_CASE("a sweep makes one run for each value and starts from its neighbour's winner") {
  const Sandbox sandbox;
  const Words sweep{"--plugin", test_plugin("delay"), "--backend", "cpu", "--set", "advantage=0.9",
                    "--sweep",  "twins=8,1000",       "--trials",  "8"};
  const std::vector<Report> reports = parse_reports(sandbox.tune(sweep + Words{"--json"}).out);
  REQUIRE(reports.size() == 2);
  CHECK(reports[0].run_file != reports[1].run_file);
  CHECK(reports[1].problem.at("twins") == Value(1000));
  CHECK(reports[1].best->config.parameters.at("twin") == Value(7));
  const Result again = sandbox.tune(sweep + Words{"--resume"});
  CHECK_CONTAINS(again.err, "resuming " + reports[1].run_file);
  CHECK_CONTAINS(again.out, "twins  winner");
  CHECK_CONTAINS(sandbox.refusal(sweep + Words{"--out", "one.jsonl"}), "--out must be a folder");
}

TEST_CASE("the memory objective and the front show what time and memory trade") {
  const Words trading{"--plugin", test_plugin("delay"), "--backend", "cpu",
                      "--set",    "scratch_mib=1",      "--set",     "twins=3",
                      "--set",    "microseconds=6000"};
  const Sandbox sandbox;
  const Report small = sandbox.report(trading + Words{"--objective", "memory", "--param", "twin=2,1"});
  CHECK(small.best->config.parameters.at("twin") == Value(1));
  CHECK(small.ties.empty());
  const Report limited = sandbox.report(trading + Words{"--max-memory", "1.5MiB"});
  CHECK(limited.best->config.parameters.at("twin") == Value(1));
  REQUIRE(limited.front.size() == 2);
  CHECK(limited.front[1].peak_bytes == 4);
  CHECK_CONTAINS(sandbox.tune(trading).out, "Time against memory:");
}

}  // namespace tune::test
