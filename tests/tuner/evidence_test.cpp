// A bench, a comparison or a night passes only on what was measured now.
#include "base/text.hpp"
#include "results/records/json_codec.hpp"
#include "results/store/run_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/invented.hpp"
#include "tests/support/programs.hpp"

namespace tune::test {
namespace {

const Words briefly{"--budget", "1s"};

const std::string commit_all =
    "git add -A; git -c user.name=test -c user.email=test@example.invalid commit -qm change";

void make_baseline(const Sandbox& sandbox, const Program& program) {
  REQUIRE(sandbox.tune(write_program(sandbox, program) + briefly + Words{"--out", "runs"}).status == 0);
  REQUIRE(sandbox.tune({"baseline", "accept", "runs", "--to", "base"}).status == 0);
}

Result bench_baseline(const Sandbox& sandbox, const std::string& shell = ":") {
  return sandbox.tune(Words{"bench", "base", "--compare", "--out", "new"} + briefly, shell);
}

}  // namespace

TEST_CASE("a program whose answer changes is now wrong, until that is accepted") {
  const Sandbox sandbox;
  make_baseline(sandbox, timed_program("5050", 10));
  CHECK(bench_baseline(sandbox).status == 0);
  write_program(sandbox, timed_program("0", 1));
  const Result broken = bench_baseline(sandbox);
  CHECK(broken.status == 1);
  CHECK_CONTAINS(broken.out, "now wrong");
  CHECK(sandbox.tune(Words{"bench", "base"} + briefly).status == 1);
  CHECK(sandbox.tune({"compare", "base", "new"}).status == 1);
  sandbox.tune({"baseline", "accept", "new", "--to", "base"});
  CHECK(bench_baseline(sandbox).status == 0);
}

TEST_CASE("a kept answer allows for the tolerance, and for no more") {
  const Sandbox sandbox;
  const auto printing = [](const std::string& last) {
    Program program = timed_program("$(seq 5000) " + last, 10);
    program.problem += "\ntolerance = 1e-4";
    return program;
  };
  make_baseline(sandbox, printing("100"));
  write_program(sandbox, printing("100.005"));
  CHECK(bench_baseline(sandbox).status == 0);
  write_program(sandbox, printing("110"));
  CHECK_CONTAINS(bench_baseline(sandbox).out, "now wrong");
}

TEST_CASE("a plugin whose reference is its default keeps its answer too") {
  const Sandbox sandbox;
  sandbox.report({"--plugin", test_plugin("compiled"), "--trials", "1", "--out", "a.jsonl"});
  const Run run = read_run(sandbox.path("a.jsonl"));
  REQUIRE(run.summary->answers.size() == 1);
  CHECK(run.summary->answers.front().count > 0);
  CHECK(sandbox.tune({"bench", "a.jsonl"}).status == 0);
}

TEST_CASE("a bench that fails leaves a record, so that no older run stands in") {
  const Sandbox sandbox;
  make_baseline(sandbox, timed_program("5050", 10));
  REQUIRE(bench_baseline(sandbox).status == 0);
  SECTION("the program fails") {
    sandbox.write("work/app.sh", "exit 3");
    CHECK(bench_baseline(sandbox).status == 1);
  }
  SECTION("the problem cannot be opened") {
    std::filesystem::remove(sandbox.path("work/job.toml"));
    CHECK(bench_baseline(sandbox).status == 2);
  }
  SECTION("a search cannot read its config file") {
    sandbox.shell("echo 'garbage [' >>work/job.toml");
    CHECK(sandbox.tune({"--config", "work/job.toml", "--out", "new"}).status == 2);
  }
  SECTION("a search fails") {
    sandbox.write("work/app.sh", "exit 3");
    CHECK(sandbox.tune({"--config", "work/job.toml", "--out", "new"}).status == 2);
  }
  const Result result = sandbox.tune({"compare", "base", "new"});
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.out, "Nothing could be measured");
}

TEST_CASE("no run is compared with itself, and none stands in for an unfinished one") {
  const Sandbox sandbox;
  store(sandbox, "results/old.jsonl", invent({.day = 1}));
  store(sandbox, "results/later/b.jsonl", invent({.day = 2}));
  sandbox.tune({"baseline", "accept", "results", "--to", "results/baseline", "--compact"});
  CHECK_CONTAINS(sandbox.tune({"compare", "results/baseline", "results"}).out, "Failed: 1 missing");
  store(sandbox, "results/tonight/c.jsonl", invent({.time_ms = 2, .day = 3}));
  CHECK_CONTAINS(sandbox.tune({"compare", "results", "results/tonight"}).out, "Failed: 1 slower");

  Run unfinished = invent({.day = 5});
  unfinished.summary.reset();
  store(sandbox, "new/a.jsonl", invent({.day = 4}));
  store(sandbox, "new/b.jsonl", unfinished);
  CHECK_CONTAINS(sandbox.tune({"compare", "results/baseline", "new"}).out, "b.jsonl, is unfinished");
}

TEST_CASE("a wrong clock does not hide a newer run") {
  const Sandbox sandbox;
  const auto set_year = [&](const std::string& file, const char* year) {
    sandbox.shell(fmt::format(R"(sed -i '1s/"started":"..../"started":"{}/' {})", year, file));
  };
  make_baseline(sandbox, timed_program("5050", 10));
  sandbox.tune(Words{"bench", "base", "--out", "new/first.jsonl"} + briefly);
  write_program(sandbox, timed_program("5050", 30));
  SECTION("the earlier one's was ahead") {
    set_year("new/first.jsonl", "2099");
    sandbox.tune(Words{"bench", "base", "--out", "new/elsewhere/second.jsonl"} + briefly);
  }
  SECTION("the later one's was behind") {
    sandbox.tune(Words{"bench", "base", "--out", "new/second.jsonl"} + briefly);
    set_year("new/second.jsonl", "2001");
  }
  CHECK_CONTAINS(sandbox.tune({"compare", "base", "new"}).out, "Failed: 1 slower");
}

TEST_CASE("a verdict is about the run's own objective") {
  const Sandbox sandbox;
  const auto verdict = [&](Objective objective, double factor, double time_ms) {
    for (const bool is_new : {false, true}) {
      Run run = invent({.time_ms = is_new ? time_ms : 1, .day = is_new ? 2 : 1});
      run.header.goal.objective = objective;
      Trial winner = *run.best();
      winner.energy_j = is_new ? factor : 1;
      winner.peak_bytes = static_cast<std::uint64_t>(1e8 * *winner.energy_j);
      winner.samples["energy"] = Samples(4, {*winner.energy_j});
      run.trials.record(winner);
      store(sandbox, is_new ? "new.jsonl" : "old.jsonl", run);
    }
    const Result result = sandbox.tune({"compare", "old.jsonl", "new.jsonl", "--json"});
    return fmt::format("{} {}", parse_json(result.out)["pairs"][0]["verdict"].get<std::string>(),
                       result.status);
  };
  CHECK(verdict(Objective::energy, 1.2, 0.5) == "worse 1");
  CHECK(verdict(Objective::energy, 0.5, 2) == "better 0");
  CHECK(verdict(Objective::memory, 3, 1) == "worse 1");
  CHECK(verdict(Objective::memory, 0.5, 2) == "better 0");
  CHECK(verdict(Objective::memory, 1, 2) == "slower 1");
  CHECK(verdict(Objective::time, 3, 1) == "same 0");
}

TEST_CASE("the user's BENCHMARK variables reach the program, and not our timing") {
  const Sandbox sandbox;
  make_baseline(sandbox, timed_program("5050", 10));
  write_program(sandbox, timed_program("${BENCHMARK_ANSWER}", 30));
  const Result result = bench_baseline(
      sandbox, "export BENCHMARK_COLOR= BENCHMARK_FORMAT=x BENCHMARK_FILTER=none BENCHMARK_ANSWER=5050");
  CHECK_CONTAINS(result.out, "Failed: 1 slower");
}

TEST_CASE("a flag that would do nothing is refused") {
  const Sandbox sandbox;
  store(sandbox, "a.jsonl", invent({}));
  sandbox.report({"--plugin", "cholesky", "--backend", "cpu", "--set", "n=4", "--set", "batch=4", "--trials",
                  "1", "--out", "c.jsonl"});
  sandbox.write("m.toml", "[problems.v]\nplugin = 'vector'");
  const std::vector<std::pair<Words, std::string>> idle{
      {{"bench", "c.jsonl", "--input", "absent.mtx"}, "--input"},
      {{"bench", "c.jsonl", "--set", "nonsense=3"}, "nonsense"},
      {{"bench", "c.jsonl", "--threshold", "1%"}, "--threshold"},
      {{"explain", "c.jsonl", "--input", "absent.mtx"}, "--input"},
      {{"report", "a.jsonl", "--strict"}, "--strict"},
      {{"report", "a.jsonl", "--details", "3"}, "--details"},
      {{"compare", "a.jsonl", "a.jsonl", "--json", "--format", "junit"}, "--format"},
      {{"matrix", "m.toml", "--verbose"}, "--verbose"},
      {{"--plugin", "vector", "--reuse"}, "--reuse"}};
  for (const auto& [arguments, named] : idle) CHECK_CONTAINS(sandbox.refusal(arguments), named);
}

TEST_CASE("a second call of a night measures again what has changed") {
  // A machine with set-up lines has to tell for itself.
  const std::string machine = GENERATE("", "[machines.rig]\nsetup = ['true']\n");
  const Sandbox sandbox;
  write_program(sandbox, timed_program("5050", 10));
  sandbox.write("m.toml",
                "out = 'n'\n[search]\nbudget = '1s'\n[problems.a]\nconfig = 'work/job.toml'\n" + machine);
  const Words night{"matrix", "m.toml", "--night", "x"};
  const auto runs = [&] { return sandbox.shell("cat n/x/runs/*"); };
  REQUIRE(sandbox.tune(night, "export TUNE_COMMIT=a").status == 0);
  const std::string morning = runs();
  CHECK_CONTAINS(sandbox.tune(night, "export TUNE_COMMIT=a").err, "already done");
  CHECK(runs() == morning);
  CHECK(sandbox.tune(night, "export TUNE_COMMIT=b").status == 0);
  CHECK_CONTAINS(runs(), R"("commit":"b")");

  sandbox.tune({"baseline", "accept", "n", "--to", "base"});
  CHECK_CONTAINS(sandbox.tune(night + Words{"--baseline", "base"}, "export TUNE_COMMIT=b").out,
                 "Passed: 1 same");
  sandbox.write("work/app.sh", "exit 1");
  CHECK(sandbox.tune(night, "export TUNE_COMMIT=b").status == 1);
  CHECK(sandbox.tune({"compare", "base", "n/x"}).status == 1);
}

TEST_CASE("a night whose baseline has none of its machines does not pass") {
  const Sandbox sandbox;
  write_program(sandbox, timed_program("5050", 10));
  store(sandbox, "base/a.jsonl", invent({}));
  sandbox.write(
      "m.toml",
      "out = 'n'\nbaseline = 'base'\n[search]\nbudget = '1s'\n[problems.a]\nconfig = 'work/job.toml'\n");
  const Result result = sandbox.tune({"matrix", "m.toml"});
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.out, "nothing was judged");
}

TEST_CASE("a changed answer fails a reused winner, and is told across machines") {
  const Sandbox sandbox;
  const Words job = write_program(sandbox, timed_program("5050", 10)) + briefly;
  sandbox.report(job + Words{"--machine", "desk", "--out", "runs"});
  const Words reuse = job + Words{"--machine", "desk", "--winners", "runs", "--reuse"};
  CHECK(sandbox.tune(reuse).status == 0);
  write_program(sandbox, timed_program("0", 10));
  const Result result = sandbox.tune(reuse);
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.err, "now wrong");
  CHECK_CONTAINS(sandbox.tune(Words{"bench", "runs", "--machine", "ci"} + briefly).err,
                 "another machine, desk: the answer has changed");
}

TEST_CASE("a comparison says when the new run is the older one") {
  const Sandbox sandbox;
  store(sandbox, "a.jsonl", invent({.day = 1}));
  store(sandbox, "b.jsonl", invent({.day = 2}));
  const Result backwards = sandbox.tune({"compare", "b.jsonl", "a.jsonl"});
  CHECK(backwards.status == 0);
  CHECK_CONTAINS(backwards.out, "older than the baseline");
  CHECK(sandbox.tune({"compare", "a.jsonl", "b.jsonl"}).out.find("older") == std::string::npos);
}

TEST_CASE("a command that runs another checkout's code is refused") {
  SKIP_UNLESS(has_program("git"), "git is not installed");
  const Sandbox sandbox;
  Program program = timed_program("5050", 10);
  program.problem = "run = ['sh', '" + sandbox.path("work/app.sh").string() + "', '{p}']";
  const Words job = write_program(sandbox, program) + briefly;
  sandbox.shell("cd work; git init -q; " + commit_all + "; git worktree add -q ../branch");
  sandbox.report(job + Words{"--out", "runs"});
  const Result result = sandbox.tune(Words{"bench", "../runs", "--compare"} + briefly, "cd branch");
  CHECK(result.status == 2);
  CHECK_CONTAINS(result.err, "app.sh lies in another checkout");
}

TEST_CASE("an uncommitted edit anywhere in the checkout stops a resumption") {
  SKIP_UNLESS(has_program("git"), "git is not installed");
  const Sandbox sandbox;
  const Words job =
      write_program(sandbox, timed_program("$(cd ./$(git rev-parse --show-cdup); cat data/*)", 10)) +
      briefly + Words{"--out", "runs", "--resume"};
  sandbox.write("project/data/answer", "5050");
  sandbox.shell("mv work project; ln -s project/work work; cd project; git init -q; " + commit_all);
  sandbox.report(job);
  sandbox.shell("echo >>work/job.toml");
  CHECK(sandbox.tune(job).status == 0);
  sandbox.write("project/data/answer", "0");
  CHECK_CONTAINS(sandbox.refusal(job), "uncommitted edits");
}

TEST_CASE("a library or a data file that only a compiled program names stops a resumption") {
  SKIP_UNLESS(has_program("cc"), "there is no C compiler");
  const std::string build = GENERATE("", "\nbuild = ['cc', 'app.c', '-o', 'app']");
  const std::string edited = GENERATE("params.json", "libf.so.1");
  const Sandbox sandbox;
  const Words job =
      write_program(sandbox, {.problem = "run = ['./app', '{p}']" + build, .parameters = "p = [1]"}) +
      briefly + Words{"--out", "runs", "--resume"};
  sandbox.write("work/app.c",
                "#include <stdio.h>\nint main() { printf(\"%d\", getc(fopen(\"params.json\", \"r\"))); }");
  sandbox.shell("cd work; cc app.c -o app; echo 1 >params.json; echo 1 >libf.so.1");
  sandbox.report(job);
  CHECK(sandbox.tune(job).status == 0);
  sandbox.write("work/" + edited, "2");
  CHECK_CONTAINS(sandbox.refusal(job), "the program's sources changed");
}

}  // namespace tune::test
