// Verdicts, and what tune compare prints and exits with.
#include <random>

#include "results/compare/comparison.hpp"
#include "results/records/json_codec.hpp"
#include "results/store/run_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/invented.hpp"

namespace tune::test {
namespace {

Verdict verdict_on(const Run& before, const Run& after, CompareOptions options = {}) {
  const Entry old{"", before};
  Entry now{"", after};
  now.run.header.id = "another";
  return compare_runs({&old}, {&now}, options, [](const Entry& entry) { return entry.run; })
      .pairs.front()
      .verdict;
}

}  // namespace

TEST_CASE("a verdict needs a ratio past the threshold that noise cannot explain") {
  const Run base = invent({});
  CHECK(verdict_on(base, invent({.time_ms = 1.1})) == Verdict::slower);
  CHECK(verdict_on(base, invent({.time_ms = 1.1}), {.threshold = 0.2}) == Verdict::same);
  CHECK(verdict_on(base, invent({.time_ms = 0.9})) == Verdict::faster);
  CHECK(verdict_on(base, invent({.time_ms = 1.02})) == Verdict::same);
  CHECK(verdict_on(base, invent({.time_ms = 1.045})) == Verdict::inconclusive);
  CHECK(verdict_on(base, invent({.time_ms = 1.1, .scatter = 0.15})) == Verdict::inconclusive);
  CHECK(verdict_on(base, invent({.machine = "other", .time_ms = 9})) == Verdict::other_machine);
  CHECK(verdict_on(base, invent({.n = 200})) == Verdict::missing);
  Run warm = base;
  warm.header.method.warm_cache = true;
  CHECK(verdict_on(base, warm) == Verdict::missing);
}

TEST_CASE("the baseline's winner going wrong is told even if another configuration is faster") {
  Run after = invent({.time_ms = 0.4});
  after.summary->best = tiled(32);
  CHECK(verdict_on(invent({}), after) == Verdict::faster);
  after.trials.record({tiled(64), Status::wrong, {}, "off"});
  CHECK(verdict_on(invent({}), after) == Verdict::now_wrong);
}

TEST_CASE("a setting that a plugin gains parts runs only if it is used") {
  Run after = invent({});
  after.header.problem["extra"] = false;
  after.header.problem_hash = "another";
  CHECK(verdict_on(invent({}), after) == Verdict::same);
  after.header.changed_settings.emplace_back("extra");
  CHECK(verdict_on(invent({}), after) == Verdict::missing);
}

TEST_CASE("many noisy pairs at once seldom raise an alarm, and a slowdown among them is found") {
  std::mt19937 random(1);  // NOLINT(cert-*): the same draws every time.
  std::normal_distribution<double> noise(0, 0.05);
  const auto noisy = [&](std::int64_t n, double time_ms) {
    Run run = invent({.n = n});
    Trial winner = *run.best();
    for (auto& process : winner.samples_ms) process = {time_ms * std::exp(noise(random))};
    winner.time_ms = estimate(winner.samples_ms).value;
    run.trials.record(winner);
    run.header.id = std::to_string(random());
    return Entry{"", run};
  };
  int alarms = 0;
  int found = 0;
  for (int night = 0; night < 40; ++night) {
    History before;
    History after;
    for (int n = 0; n < 40; ++n) {
      before.entries.push_back(noisy(n, 1));
      after.entries.push_back(noisy(n, n == 0 ? 1.5 : 1));
    }
    for (const Pair& pair : compare_runs(before.all(), after.all(), {}).pairs) {
      if (pair.verdict == Verdict::slower) ++(pair.header().problem_hash == "0" ? found : alarms);
    }
  }
  CHECK(alarms <= 2);
  CHECK(found >= 38);
}

TEST_CASE("compare takes the newest complete runs and names what else changed") {
  const Sandbox sandbox;
  Run slow = invent({.time_ms = 1.5, .day = 3});
  slow.header.driver = "590.1";
  slow.header.build.flags = "-O0";
  store(sandbox, "base/a.jsonl", invent({}));
  store(sandbox, "new/z.jsonl", invent({.day = 2}));
  CHECK(sandbox.tune({"compare", "base", "new", "--strict"}).status == 0);
  store(sandbox, "new/deep/a.jsonl", slow);
  Run unfinished = invent({.day = 4});
  unfinished.summary.reset();
  store(sandbox, "new/b.jsonl", unfinished);
  sandbox.write("new/other.jsonl", "{\"some\": \"log\"}\n");

  const Result result = sandbox.tune({"compare", "base", "new"});
  CHECK(result.status == 1);
  for (const char* part : {"slower", "1.50x", "driver none -> 590.1", "flags none -> -O0",
                           "the step work went from 750 us to 1.25 ms"})
    CHECK_CONTAINS(result.out, part);
  CHECK(result.out.find("step load") == std::string::npos);
  CHECK_CONTAINS(result.err, "unfinished");
  const Json json = parse_json(sandbox.tune({"compare", "base", "new", "--json"}).out);
  CHECK(json["passed"] == false);
  CHECK(json["pairs"][0]["interval"][0] > 1.4);
  CHECK(sandbox.tune({"compare", "base", "new/deep", "--threshold", "60%"}).status == 0);

  sandbox.write("base/torn.jsonl", replace_all(run_text(invent({.n = 5}), false), R"("status":"ok")", "?"));
  CHECK_CONTAINS(sandbox.refusal({"compare", "base", "new"}), "base/torn.jsonl:2");
  CHECK_CONTAINS(sandbox.refusal({"compare", "nowhere", "new"}), "nowhere");
}

TEST_CASE("other machines stand side by side, a lost one is missing, and --strict wants certainty") {
  const Sandbox sandbox;
  store(sandbox, "both/a.jsonl", invent({}));
  store(sandbox, "both/b.jsonl", invent({.machine = "small", .time_ms = 4}));
  const Result beside = sandbox.tune({"compare", "both/a.jsonl", "both/b.jsonl"});
  CHECK(beside.status == 1);
  for (const char* part : {"side by side", "12.5% (bandwidth)", "256 MiB (25.0%)", "best worst case"})
    CHECK_CONTAINS(beside.out, part);
  store(sandbox, "small.jsonl", invent({.machine = "small", .time_ms = 4, .day = 2}));
  const Result lost = sandbox.tune({"compare", "both", "small.jsonl"});
  CHECK(lost.status == 1);
  CHECK_CONTAINS(lost.out, "1 missing, 1 same");
  store(sandbox, "noisy.jsonl", invent({.day = 2, .scatter = 0.2}));
  CHECK(sandbox.tune({"compare", "both/a.jsonl", "noisy.jsonl"}).status == 0);
  CHECK(sandbox.tune({"compare", "both/a.jsonl", "noisy.jsonl", "--strict"}).status == 1);
}

TEST_CASE("JUnit is well-formed whatever the names hold") {
  SKIP_UNLESS(has_program("xmllint"), "xmllint is not installed");
  const Sandbox sandbox;
  store(sandbox, "a.jsonl", hostile_run({}));
  store(sandbox, "b.jsonl", hostile_run({.time_ms = 2, .day = 2}));
  CHECK(sandbox.tune({"compare", "a.jsonl", "b.jsonl", "--out", "junit.xml"}).status == 1);
  CHECK(sandbox.shell("xmllint --xpath 'string(//testcase[failure]/@classname)' junit.xml") ==
        hostile + "rig\n");
}

TEST_CASE("accepting a run replaces its baseline, even a newer one, and loses nothing") {
  const Sandbox sandbox;
  store(sandbox, "base/by hand.jsonl", invent({.day = 9}));
  store(sandbox, "base/kept.jsonl", invent({.n = 7}));
  store(sandbox, "older.jsonl", invent({.time_ms = 3}));
  CHECK_CONTAINS(sandbox.tune({"baseline", "accept", "older.jsonl", "--to", "base"}).out,
                 "3.00 ms, in place of 1.00 ms");
  const History base = read_history({sandbox.path("base")});
  REQUIRE(base.entries.size() == 2);
  CHECK(newest_runs(base.all()).back()->run.best()->time_ms > 2.9);
  CHECK(read_history({sandbox.path("base/.replaced")})
            .entries.at(0)
            .run.header.started.starts_with("2026-03-09"));

  Run failed = invent({.day = 20});
  failed.summary->best.reset();
  store(sandbox, "failed.jsonl", failed);
  CHECK(sandbox.tune({"baseline", "accept", "failed.jsonl", "--to", "base"}).status == 1);
  CHECK(read_history({sandbox.path("base")}).entries.size() == 2);
  CHECK(sandbox.shell("cat base/*").find("2026-03-20") == std::string::npos);

  CHECK(sandbox.tune({"baseline", "accept", "older.jsonl", "--to", "small", "--compact"}).status == 0);
  const auto compact = read_history({sandbox.path("small")}).entries.at(0).path;
  CHECK(file_size(compact) < file_size(sandbox.path("older.jsonl")));
  CHECK(read_run(compact).trials.find(tiled(64, 2))->reason == "y[7]: got NaN");
}

}  // namespace tune::test
