// A library's own tests as its check, and its own benchmarks as the objective.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "base/text.hpp"
#include "plugins/command/benchmark_times.hpp"
#include "plugins/command/test_output.hpp"
#include "results/store/run_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/programs.hpp"

namespace tune::test {
namespace {

// The build writes {p} into {dir}/p. The test is `script`, with $p.
Words tested_job(const Sandbox& sandbox, const std::string& script,
                 const std::string& run = "echo 42; echo took $((10 - $2))") {
  sandbox.write("work/test.sh", "p=$(cat \"$1/p\")\n" + script);
  return write_program(
      sandbox, {.script = run,
                .problem = "build = ['sh', '-c', 'echo {p} >{dir}/p']\ntest = ['sh', 'test.sh', '{dir}']\n"
                           "run = ['sh', 'app.sh', '{dir}', '{q}']\ntime = 'took (\\S+)'",
                .parameters = "p = [1, 2, 3]\nq = [1, 2]"});
}

// `setting` is what the stated suite reads from its file, by {p}.
Words benchmark_job(const Sandbox& sandbox, const std::string& setting, const std::string& filter) {
  const std::string suite = std::filesystem::path(test_plugin("stated_suite")).replace_extension();
  sandbox.write("work/build.sh",
                fmt::format(R"(ln -s '{}' "$2/suite"; case $1 in {} esac >"$2/suite.txt")", suite, setting));
  return write_program(
      sandbox, {.problem = fmt::format(
                    "build = ['sh', 'build.sh', '{{p}}', '{{dir}}']\ntest = ['test', '-e', '{{dir}}/suite']\n"
                    "run = ['{{dir}}/suite', '--benchmark_min_time=0.001', '--benchmark_filter={}']",
                    filter),
                .parameters = "p = [1, 2, 3, 4]"});
}

}  // namespace

TEST_CASE("a test runs once for each build, and its failure makes all of that build wrong") {
  const Sandbox sandbox;
  const Words job = tested_job(sandbox, R"sh(
    echo $p >>"$(printenv LOG)"; touch "$1/left"
    [ $p != 3 ] || { echo '[  FAILED  ] Sum.Tail (1 ms)'; echo 'the last line'; exit 1; })sh",
                               "[ ! -e \"$1/left\" ] && echo 42 && echo took $((10 - $2))");
  const Result result = sandbox.tune(job + Words{"--json"}, R"(mkdir logs; export LOG="$PWD/logs/log")");
  INFO(result.err);
  const Report report = parse_reports(result.out).at(0);
  REQUIRE(report.trials.size() == 6);
  for (const Trial& trial : report.trials) {
    const bool is_broken = trial.config.parameters.at("p") == Value(3);
    CHECK(trial.status == (is_broken ? Status::wrong : Status::ok));
    if (is_broken) CHECK_CONTAINS(trial.reason, "these tests failed: Sum.Tail");
  }
  const std::string log = sandbox.read("logs/log");
  CHECK(std::ranges::count(log, '1') == 1);
  CHECK(std::ranges::count(log, '2') == 1);
  // A failure beside other builds is tried again alone.
  CHECK(std::ranges::count(log, '3') <= 2);
}

TEST_CASE("beside a test, what a launch prints is still compared, and a default may fail") {
  const Sandbox sandbox;
  const auto job = [&](const std::string& test) {
    return write_program(sandbox, {.script = "[ $(cat \"$1/p\") = 3 ] && echo 41 || echo 42; echo at $$",
                                   .problem = "build = ['sh', '-c', 'echo {p} >{dir}/p']\ntest = ['grep', '" +
                                              test + "', '{dir}/p']\nrun = ['sh', 'app.sh', '{dir}']",
                                   .parameters = "p = [1, 2, 3]"}) +
           Words{"--trials", "3", "--finals", "1s"};
  };
  CHECK(std::ranges::count(sandbox.report(job(".")).trials, Status::wrong, &Trial::status) == 1);
  CHECK(sandbox.report(job("2")).best->config.parameters.at("p") == Value(2));
}

TEST_CASE("a test does not vouch for a parameter that it does not get") {
  const Sandbox sandbox;
  const Words narrow{"--param", "p=1"};
  const Report report =
      sandbox.report(tested_job(sandbox, ":", "echo sum $2 in $$ ms; echo took $((10 - $2))") + narrow);
  CHECK(report.best->config.parameters.at("q") == Value(1));
  // A line that varies is not passed over, since it may hold the result.
  CHECK(sandbox.tune(tested_job(sandbox, ":", "echo sum $2 at $$; echo took $((10 - $2))") + narrow).status ==
        1);
  CHECK_CONTAINS(sandbox.tune(tested_job(sandbox, ":", "echo took 1") + narrow).out, "no result is checked");
}

TEST_CASE("a test that fails now and then is not cleared by one pass") {
  SKIP_UNLESS(std::thread::hardware_concurrency() > 1, "builds take turns on one core");
  const Sandbox sandbox;
  const Words job =
      tested_job(sandbox, R"sh([ $p != 1 ] || exit 0; echo >>"$LOG$p"; [ $(wc -l <"$LOG$p") = 2 ])sh");
  const Result result =
      sandbox.tune(job + Words{"--json", "--param", "q=1"}, R"(mkdir logs; export LOG="$PWD/logs/log")");
  CHECK(std::ranges::count(parse_reports(result.out).at(0).trials, Status::wrong, &Trial::status) == 2);
}

TEST_CASE("a test that cannot fail ends the run") {
  const Sandbox sandbox;
  CHECK_CONTAINS(sandbox.refusal(tested_job(sandbox, "ctest --test-dir \"$1\"")), "ran no test");
  CHECK_CONTAINS(
      sandbox.refusal(write_program(
          sandbox,
          {.script = "echo 1",
           .problem = "build = ['sh', '-c', 'echo {p} >{dir}/p']\ntest = ['true']\nrun = ['sh', 'app.sh']"})),
      "tests something else");
}

TEST_CASE("the names of failed tests reach the night's report and JUnit") {
  const Sandbox sandbox;
  tested_job(sandbox, "[ ! -e ../broken ] || { echo '[  FAILED  ] Sum.Tail'; echo last; exit 1; }");
  sandbox.write("m.toml",
                "out = 'nights'\n[problems.sum]\nconfig = 'work/job.toml'\nsearch = { trials = 1 }\n");
  REQUIRE(sandbox.tune({"matrix", "m.toml", "--night", "one"}).status == 0);
  sandbox.write("broken", "");
  CHECK(sandbox.tune({"matrix", "m.toml", "--night", "two"}).status == 1);
  CHECK_CONTAINS(sandbox.read("nights/two/junit.xml"), "Sum.Tail");
  CHECK_CONTAINS(sandbox.read("nights/two/report.html"), "Sum.Tail");
}

TEST_CASE("failed tests are named as each framework prints them") {
  using command::failed_tests;
  CHECK(failed_tests("[ RUN      ] A.b\n\033[0;31m[  FAILED  ] \033[mA.b (0 ms)\r\n[ RUN      ] A.c\n[       "
                     "OK ] A.c (0 ms)\n"
                     "[  FAILED  ] 2 tests, listed below:\n[  FAILED  ] A.b\n[  FAILED  ] All/P.d/1, where "
                     "GetParam() = 4\n") == Words{"A.b", "All/P.d/1"});
  CHECK(failed_tests("[ RUN      ] A.b\n[       OK ] A.b\n[ RUN      ] A.crashes\n") == Words{"A.crashes"});
  CHECK(failed_tests("The following tests FAILED:\n\t  2 - sum (of parts) (Failed)\n\t 11 - big "
                     "(SEGFAULT)\nErrors - in (CTest)\n") == Words{"sum (of parts)", "big"});
  const std::string rule = std::string(79, '-') + "\n";
  const auto heading = [&](const std::string& name) {
    return rule + name + rule + "t.cpp:3\n" + std::string(79, '.') + "\n\n";
  };
  CHECK(failed_tests(heading("passes\n") + "t.cpp:4: PASSED:\n\n" + heading("a long\nname\n  its section\n") +
                     "t.cpp:9: FAILED:\n") == Words{"a long name"});
  CHECK(failed_tests("FAILED: x.o\n" + rule + "a table\n" + rule + "step FAILED:\n").empty());
}

TEST_CASE("a Google Benchmark program is tuned for the geometric mean of its benchmarks") {
  const Sandbox sandbox;
  const Words job = benchmark_job(
      sandbox, "1) echo 1;; 2) echo 0.25;; 3) echo 0.1 error;; 4) echo 0.1 gone;;", "scaled|faulty");
  const Result result = sandbox.tune(job + Words{"--out", "run.jsonl"});
  INFO(result.err);
  REQUIRE(result.status == 0);
  const Run run = read_run(sandbox.path("run.jsonl"));
  CHECK(run.best()->config.parameters.at("p") == Value(2));
  CHECK(std::abs(run.best()->time_ms.value() - std::sqrt(0.25 * 2)) < 1e-6);
  REQUIRE(run.summary->parts.size() == 2);
  CHECK(std::abs(run.summary->parts[0].speed_up.value() - 1) < 1e-6);
  CHECK(std::abs(run.summary->parts[1].speed_up.value() - 4) < 1e-6);
  CHECK_CONTAINS(result.out, "failed: the sum is off");
  CHECK_CONTAINS(result.out, "it has no time for the benchmark faulty");
}

TEST_CASE("no benchmark is hidden by another of its name, or by a second program") {
  const std::string row =
      R"({"run_name":"S","family_index":#,"run_type":"iteration","real_time":#,"time_unit":"ms"})";
  CHECK(command::parse_benchmark_times(R"({"benchmarks":[)" + replace_all(row, "#", "1") + "," +
                                       replace_all(row, "#", "2") + "]}") ==
        command::BenchmarkTimes{{"S", 1}, {"S #2", 2}});

  const Sandbox sandbox;
  const Words job = benchmark_job(sandbox, "*) echo 1;;", "scaled");
  sandbox.write("work/job.toml", replace_all(sandbox.read("work/job.toml"), "run = [",
                                             R"(run = ['sh', '-c', '"$0" "$@" && "$0" "$@"', )"));
  CHECK_CONTAINS(sandbox.refusal(job), "several Google Benchmark programs");
}

TEST_CASE("a filter may pick one benchmark, but not none") {
  const Sandbox sandbox;
  const Report report =
      sandbox.report(benchmark_job(sandbox, "*) echo $1;;", "scaled") + Words{"--trials", "1"});
  CHECK(std::abs(report.best->time_ms.value() - 1) < 1e-6);
  CHECK_CONTAINS(sandbox.refusal(benchmark_job(sandbox, "*) echo 1;;", "misspelt")), "ran no benchmark");
}

}  // namespace tune::test
