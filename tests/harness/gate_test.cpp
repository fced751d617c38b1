// Every planted fault gets its status and a reason that locates it, and the right winner is found.
#include <algorithm>

#include "base/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

struct Expected {
  const char* kind;
  Status status;
  const char* reason;
};

std::vector<Expected> expected_on(const std::string& backend) {
  const bool cuda = backend == "cuda";
  using enum Status;
  return {
      {"writes_nothing", wrong, "y[0]: got poison"},
      {"writes_half", wrong, "y[32768]: got poison"},
      {"nan", wrong, "y[7]: got NaN"},
      {"wrong_tail", wrong, "y[65535]: got 3.32034969, expected 2.32034969"},
      {"awkward_only", wrong, "at an awkward size: y[65280]"},
      {"second_seed_only", wrong, "with a second seed: y[7]"},
      {"past_end", wrong, "y[65536]: got 42"},
      {"before_start", wrong, "y[-1]: got 42"},
      {"past_scratch", wrong, "partial[3]: got 42"},
      {"overwrites_input", wrong, "x[5]: got 42, expected -0.88568044"},
      {"first_launch_only", wrong, "y[0]: got poison"},
      {"needs_zeroed_output", wrong, "y[0]: got"},
      {"needs_zeroed_scratch", wrong, "y[0]: got"},
      {"every_fifth", wrong, "y[7]: got 1.69428205, expected 0.694282055"},
      {"works_in_prepare", wrong, "y[0]: got"},
      {"rejected_launch", invalid,
       cuda ? "CUDA refused a launch or call: cudaError" : "the tile does not fit"},
      {"unjoined", wrong, "after the stop event"},
      {"illegal_address", crashed, cuda ? "cudaErrorIllegalAddress" : "SIGBUS"},
      {"segfault", crashed, "SIGSEGV"},
      {"abort", crashed, "SIGABRT (Aborted) in launch; it last printed \"assertion failed: tile < tiles\""},
      {"exit", crashed, "exited with status 0 in launch"},
      {"exception", crashed, "no such tile"},
      {"hang", timeout, "far slower than the best of its variant"},
      {"leak", out_of_memory, "leaks 4.00 MiB with every launch"},
      {"floods", crashed, "flooding its output"},
      {"too_much_scratch", out_of_memory, "needs at least 257 MiB, but --max-memory is 64.0 MiB"},
      {"too_much_of_its_own", out_of_memory, "needs at least 257 MiB, but --max-memory is 64.0 MiB"}};
}

Words faults(const std::string& backend) {
  return {"--plugin", test_plugin("faults"), "--backend", backend};
}

void check_all_faults(const std::string& backend) {
  const Sandbox sandbox;
  const Report report = sandbox.report(
      faults(backend) + Words{"--max-memory", "64MiB", "--trials", "100", "--strategy", "exhaustive"});
  for (const auto& [kind, status, reason] : expected_on(backend)) {
    INFO(kind);
    const Trial& trial = report.trial("kind", kind);
    CHECK(name_of(trial.status) == name_of(status));
    CHECK_FALSE(trial.verified);
    CHECK(trial.peak_bytes > 2 * 65536 * 4);
    CHECK_CONTAINS(trial.reason, reason);
    if (status == Status::crashed) CHECK_CONTAINS(trial.reason, std::string("--param kind=") + kind);
  }
  CHECK(report.trials.size() == expected_on(backend).size() + 2);
  REQUIRE(report.best);
  CHECK(report.best->config == report.trial("kind", "winner").config);
  CHECK(report.best->verified == Verified::final);
  CHECK(report.default_trial->config == report.trial("kind", "good_slow").config);
  CHECK(report.ties.empty());
}

void check_peaks(const std::string& backend) {
  const Sandbox sandbox;
  const Report report =
      sandbox.report(faults(backend) + Words{"--param", "kind=winner,too_much_scratch,too_much_of_its_own",
                                             "--trials", "3", "--warm-cache"});
  constexpr std::uint64_t buffers = 2 * 65536 * 4 + 4;
  CHECK(report.trial("kind", "winner").peak_bytes == buffers);
  CHECK(report.trial("kind", "too_much_scratch").peak_bytes == buffers + (256 << 20));
  const Trial& own = report.trial("kind", "too_much_of_its_own");
  CHECK(own.status == Status::ok);
  CHECK(own.peak_bytes >= buffers + (256 << 20));
  CHECK(own.peak_bytes < buffers + (257 << 20));
}

}  // namespace

TEST_CASE("each fault on the CPU costs one trial and never wins") {
  check_all_faults("cpu");
}

TEST_CASE("each fault on CUDA costs one trial and never wins", "[gpu]") {
  SKIP_UNLESS(has_gpu(), "no GPU");
  check_all_faults("cuda");
}

TEST_CASE("a peak on the CPU counts buffers and scratch and what Kokkos allocates") {
  check_peaks("cpu");
}

TEST_CASE("a peak on CUDA counts buffers and scratch and what cudaMalloc allocates", "[gpu]") {
  SKIP_UNLESS(has_gpu(), "no GPU");
  check_peaks("cuda");
}

TEST_CASE("compute-sanitizer rejects a stray read and the next is promoted", "[gpu]") {
  SKIP_UNLESS(has_gpu(), "no GPU");
  const Report report =
      Sandbox().report(faults("cuda") + Words{"--set", "stray_read=true", "--param",
                                              "kind=winner,reads_past_end", "--sanitize", "--trials", "2"});
  CHECK_CONTAINS(report.trial("kind", "reads_past_end").reason,
                 "under compute-sanitizer's memcheck: Invalid __global__ read");
  REQUIRE(report.best);
  CHECK(report.best->config == report.trial("kind", "winner").config);
  CHECK(report.sanitized);
}

TEST_CASE("the command in a crash's reason reruns that one configuration") {
  const Sandbox sandbox;
  const std::string reason =
      sandbox.report(faults("cpu") + Words{"--set", "n=2048", "--param", "kind=abort,exit"}, 1)
          .trial("kind", "exit")
          .reason;
  const std::string command = reason.substr(reason.find(rerun_marker) + rerun_marker.size());
  const Result rerun = sandbox.tune(
      {}, "PATH=" + shell_quote(program_folder().string()) + ":$PATH && exec " + command + " --json");
  const Report report = parse_reports(rerun.out).at(0);
  REQUIRE(report.trials.size() == 1);
  CHECK(report.trial("kind", "exit").status == Status::crashed);
  CHECK(report.problem.at("n") == Value(2048));
}

TEST_CASE("a default that hangs is stopped by the timeout") {
  const Report report =
      Sandbox().report(faults("cpu") + Words{"--param", "kind=hang,winner", "--timeout", "1.5s"});
  CHECK(report.default_trial->status == Status::timeout);
  CHECK_CONTAINS(report.default_trial->reason, "--timeout of 1.5 s");
  CHECK(report.best);
}

TEST_CASE("a check that accepts a corrupted output is reported as broken") {
  const Report report = Sandbox().report(faults("cpu") + Words{"--set", "blind_check=true"}, 1);
  CHECK_FALSE(report.best);
  CHECK_CONTAINS(report.trials.at(0).reason, "check is broken");
}

TEST_CASE("when nothing fits the message gives the smallest need") {
  const Result result = Sandbox().tune({"--plugin", test_plugin("delay"), "--backend", "cpu", "--set",
                                        "scratch_mib=2", "--param", "twin=5,3,4", "--max-memory", "1MB"});
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.out, "the smallest need seen is 6.00 MiB (6291460 bytes)");
}

}  // namespace tune::test
