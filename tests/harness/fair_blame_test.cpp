// With real workers: no sound configuration pays for another's fault, and no single one ends a run.
#include <cmath>

#include "base/text.hpp"
#include "harness/client/hang_watch.hpp"
#include "results/store/run_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/programs.hpp"

namespace tune::test {
namespace {

Words blame_kinds(const std::string& kinds, const std::string& backend = "cpu") {
  return {"--plugin",      test_plugin("blame"), "--backend",  backend,    "--param",
          "kind=" + kinds, "--strategy",         "exhaustive", "--trials", "10"};
}

void check_culprit_is_found(const std::string& backend) {
  const Report report =
      Sandbox().report(blame_kinds("sound,damages,bystander,victim", backend) + Words{"--sanitize=false"});
  for (const char* kind : {"sound", "bystander", "victim"})
    CHECK(report.trial("kind", kind).status == Status::ok);
  CHECK(report.trial("kind", "damages").status == Status::wrong);
  CHECK_CONTAINS(report.trial("kind", "damages").reason, "kind=victim");
}

Report rerun_of(const Sandbox& sandbox, const Trial& trial) {
  const std::size_t marker = trial.reason.find(rerun_marker);
  REQUIRE(marker != std::string::npos);
  const std::string command = trial.reason.substr(marker + rerun_marker.size());
  const std::string path = "PATH=" + shell_quote(program_folder().string()) + ":$PATH";
  return parse_reports(sandbox.tune({}, path + " && exec " + command + " --json").out).at(0);
}

}  // namespace

TEST_CASE("blame: the configuration that damages a process on the CPU is found") {
  check_culprit_is_found("cpu");
}

TEST_CASE("blame: the configuration that damages a CUDA context is found", "[gpu]") {
  SKIP_UNLESS(has_gpu(), "no GPU");
  check_culprit_is_found("cuda");
}

TEST_CASE("blame: bad input from one configuration costs its trial, and from all ends the run") {
  const Sandbox sandbox;
  const Report report = sandbox.report(blame_kinds("refuses,victim"));
  CHECK(report.trial("kind", "refuses").status == Status::invalid);
  CHECK_CONTAINS(report.trial("kind", "refuses").reason, "the size does not suit it");
  CHECK(report.best);
  CHECK_CONTAINS(sandbox.refusal(blame_kinds("refuses")), "tune: the size does not suit it");
}

TEST_CASE("blame: workers that fail to open the problem now and then do not end the run") {
  const Report report =
      Sandbox().report(blame_kinds("sound,crashes") + as_settings("trouble=fails_to_reopen"));
  CHECK(report.trial("kind", "crashes").status == Status::crashed);
  CHECK(report.best);
}

TEST_CASE("blame: a first launch that compiles for longer than a launch may take is sound") {
  const Report report = Sandbox().report(blame_kinds("sound,starts_slowly"));
  CHECK(report.trial("kind", "starts_slowly").verified == Verified::final);
}

TEST_CASE("blame: a stage that does no work is taken for a hang, and one that works is not") {
  HangWatch idle(1);
  HangWatch busy(1);
  CHECK_FALSE(idle.look(1));
  CHECK_FALSE(busy.look(1));
  CHECK_CONTAINS(idle.look(11).value_or(""), "it has done no work for 10 s");
  // It ends itself after a second of CPU time, and its parent stays.
  const Sandbox sandbox;
  const auto parent =
      sandbox.start({}, "{ sh -c 'ulimit -t 1; while :; do :; done'; touch worked; sleep 60; }");
  REQUIRE(eventually([&] { return exists(sandbox.path("worked")); }));
  CHECK_FALSE(busy.look(11));
  CHECK_CONTAINS(HangWatch(1).look(601).value_or(""), "it has not ended in 600 s");
}

TEST_CASE("blame: the reference is no configuration that the plugin forbids, whatever is searched") {
  const Sandbox sandbox;
  const Report report = sandbox.report(blame_kinds("wrong,victim") + as_settings("forbids_first=true"));
  CHECK(report.trial("kind", "victim").status == Status::ok);
  REQUIRE(report.trial("kind", "wrong").status == Status::wrong);
  CHECK(rerun_of(sandbox, report.trial("kind", "wrong")).trials.at(0).status == Status::wrong);
}

TEST_CASE("blame: a program's reference obeys the constraints, also in a rerun and a bench") {
  const std::string check =
      GENERATE("", "\noutputs = ['out', 'side']\ncheck = ['grep', '-qx', 'done', 'side']");
  const Sandbox sandbox;
  // With 12 it is as wrong as with the forbidden 9.
  const Words job = write_program(sandbox, {.script = "echo $(($1 > 6)) | tee out; echo done >side",
                                            .problem = "run = ['sh', 'app.sh', '{p}']" + check,
                                            .parameters = "p = [9, 10, 2, 12]"});
  const Report report = sandbox.report(job + Words{"--constraint", "p < 9 or p > 10", "--trials", "2",
                                                   "--finals", "1s", "--out", "run.jsonl"});
  CHECK(status_of(report, 2) == Status::ok);
  REQUIRE(status_of(report, 12) == Status::wrong);
  CHECK(rerun_of(sandbox, report.trial("p", 12)).trials.at(0).status == Status::wrong);
  CHECK(sandbox.tune({"bench", "run.jsonl", "--config", "work/job.toml", "--budget", "1s"}).status == 0);
}

TEST_CASE("blame: a program that marks its set-up in its folder is judged by its later launches") {
  const Sandbox sandbox;
  const Words job =
      write_program(sandbox, {.script = R"(case $1 in
1) echo 42; echo took 50 ;;
2) echo 42; [ -e "$2/ready" ] && echo took 5 || echo took 500; touch "$2/ready" ;;
3) [ -e "$2/done" ] && echo took 1 || { echo 42; echo took 300; }; touch "$2/done" ;;
4) [ -e "$2/kept" ] && echo took 1 || { echo 42 >"$2/kept"; echo took 400; }; cat "$2/kept" ;;
esac)",
                              .problem = "run = ['sh', 'app.sh', '{p}', '{dir}']\ntime = 'took (\\S+)'",
                              .parameters = "p = [1, 2, 3, 4]"});
  const Report report = sandbox.report(job + Words{"--trials", "4", "--budget", "3s"});
  const std::map<int, int> times_ms{{1, 50}, {2, 5}, {3, 300}, {4, 400}};
  for (const auto& [p, time_ms] : times_ms)
    CHECK(std::lround(report.trial("p", p).time_ms.value()) == time_ms);
}

TEST_CASE("the recorded flags have those of the target, of a language and of a file") {
  const Sandbox sandbox;
  const Build build = read_run(sandbox.path(sandbox.report(blame_kinds("sound")).run_file)).header.build;
  CHECK_CONTAINS(build.flags, "-O1 | blame.cpp: -fno-math-errno");
  const std::size_t device = build.flags.find("| nvcc:");
  CHECK((device != std::string::npos) == (build.compiler.find("nvcc") != std::string::npos));
  CHECK(build.flags.find("--use_fast_math") >= device);
  if (device != std::string::npos) CHECK_CONTAINS(build.flags, "--use_fast_math");
}

TEST_CASE("a program's recorded flags are its compiler's, without what could be a secret") {
  const Sandbox sandbox;
  sandbox.write("work/gcc", "#!/bin/sh\ntouch \"$1/app\"");
  sandbox.shell("chmod +x work/gcc");
  const auto build_of = [&](const std::string& build) {
    const Words job = write_program(
        sandbox,
        {.script = "echo 42", .problem = build + "run = ['sh', 'app.sh', '{p}']", .parameters = "p = [1]"});
    return read_run(sandbox.path(sandbox.report(job + Words{"--budget", "1s"}).run_file)).header.build;
  };
  const Build build = build_of(
      "build = ['./gcc', '{dir}', '-O3', '-march=native', '-DP={p}', '-DKEY=hunter22', '-I/opt/x']\n");
  CHECK(build.compiler == "gcc");
  CHECK(build.flags == "-O3 -march=native -DP={p} ***");
  CHECK(build_of("").compiler.empty());
}

}  // namespace tune::test
