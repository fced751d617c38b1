// tune bench, and earlier winners in a search.
#include "results/store/run_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

Words delay_on(const std::string& machine, const std::string& twins) {
  return {"--plugin", test_plugin("delay"), "--backend", "cpu",   "--set",   "scratch_mib=1",
          "--set",    "microseconds=2000",  "--machine", machine, "--param", "twin=" + twins};
}

}  // namespace

TEST_CASE("bench checks and times the recorded winner, and can judge it for git bisect") {
  const Sandbox sandbox;
  const Report base = sandbox.report(delay_on("rig", "0,3") + Words{"--out", "base", "--warm-cache"});
  const Report again = sandbox.report({"bench", "base", "--out", "new"});
  REQUIRE(again.trials.size() == 1);
  CHECK(again.best->config == base.best->config);
  CHECK(again.best->verified == Verified::final);
  CHECK((again.machine == "rig" && again.problem == base.problem && !again.default_trial));
  CHECK(read_run(sandbox.path(again.run_file)).header.method.warm_cache);

  CHECK(sandbox.tune({"bench", "base", "--out", "slow"}, "export DELAY_FACTOR=8").status == 0);
  const Result slower = sandbox.tune({"bench", "base", "--compare"}, "export DELAY_FACTOR=8");
  CHECK(slower.status == 1);
  CHECK_CONTAINS(slower.out, "the step spin went from");
  CHECK(sandbox.tune({"bench", "base", "--out", "wrong"}, "export DELAY_WRONG=1000").status == 1);
  CHECK_CONTAINS(sandbox.tune({"compare", "base", "wrong"}).out, "is now wrong: done[0]: got 2");
}

TEST_CASE("other machines' winners are timed too, but only this machine's can win a bench") {
  const Sandbox sandbox;
  sandbox.report(delay_on("slow", "0") + Words{"--out", "runs"});
  sandbox.report(delay_on("fast", "9") + Words{"--out", "runs"});
  const Report bench = sandbox.report({"bench", "runs", "--machine", "slow"});
  CHECK(bench.best->config.parameters.at("twin") == Value(0));
  CHECK(bench.trial("twin", 9).verified == Verified::final);

  const Report search = sandbox.report(delay_on("third", "0,1,2") + Words{"--winners", "runs", "--reuse"});
  CHECK(search.best->config.parameters.at("twin") == Value(2));
  CHECK(search.trial("twin", 9).status == Status::invalid);
}

TEST_CASE("bench follows an input that moved, and refuses one that changed") {
  const Sandbox sandbox;
  sandbox.write("in.txt", "one");
  sandbox.report(delay_on("rig", "0") + Words{"--input", "in.txt", "--out", "a.jsonl"});
  std::filesystem::rename(sandbox.path("in.txt"), sandbox.path("moved.txt"));
  CHECK_CONTAINS(sandbox.refusal({"bench", "a.jsonl"}), "in.txt");
  CHECK(sandbox.report({"bench", "a.jsonl", "--input", "moved.txt"}).best);
  sandbox.write("moved.txt", "two");
  CHECK_CONTAINS(sandbox.refusal({"bench", "a.jsonl", "--input", "moved.txt"}),
                 "the contents of its input differ");
}

TEST_CASE("a CPU winner's run knows the CPU's ceilings") {
  const Sandbox sandbox;
  sandbox.report(
      {"--plugin", "vector", "--backend", "cpu", "--trials", "1", "--set", "n=1000", "--out", "a.jsonl"});
  const std::optional<Ceilings> ceilings = read_run(sandbox.path("a.jsonl")).summary->cpu_ceilings;
  REQUIRE(ceilings);
  CHECK((ceilings->flops_per_s > 0 && ceilings->bytes_per_s > 0));
}

TEST_CASE("on a GPU, bench measures energy and knows the ceilings", "[gpu]") {
  SKIP_UNLESS(has_gpu(), "there is no GPU");
  const Sandbox sandbox;
  sandbox.report({"--plugin", "vector", "--backend", "cuda", "--trials", "2", "--out", "a.jsonl"});
  const Run run = read_run(sandbox.path(sandbox.report({"bench", "a.jsonl"}).run_file));
  CHECK(run.header.gpu->ceilings.value().bytes_per_s > 1e10);
  CHECK(run.best()->energy_j.has_value() == run.header.gpu->has_energy_counter);
}

}  // namespace tune::test
