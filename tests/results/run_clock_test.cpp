// Runs of the two clocks, and disturbed runs, in verdicts, tables and exports.
#include "results/records/run_clock.hpp"

#include "results/compare/comparison.hpp"
#include "results/records/json_codec.hpp"
#include "results/store/run_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/invented.hpp"
#include "tuner/cli/summary_text.hpp"
#include "tuner/cli/sweep_text.hpp"

namespace tune::test {
namespace {

// The spec's time is that on the device clock. The wrong trial keeps a time on the launch clock.
Run device_run(const Invented& spec, double launch_ms) {
  Invented with_launching = spec;
  with_launching.time_ms = launch_ms;
  const Run launched = invent(with_launching);
  Run run = invent(spec);
  for (const Trial& other : launched.trials.all()) {
    Trial trial = other;
    if (other.status == Status::ok) {
      trial = *run.trials.find(other.config);
      trial.clock = ClockKind::device;
      trial.launch_ms = other.time_ms;
      trial.launch_samples_ms = other.samples_ms;
    }
    run.trials.record(trial);
  }
  run.summary->clock = ClockKind::device;
  run.summary->device_timer = "CUPTI";
  return run;
}

Run with_warning(Run run, const std::string& warning) {
  Trial winner = *run.best();
  winner.warnings = {warning};
  run.trials.record(winner);
  return run;
}

Run disturbed_run(const Invented& spec) {
  Run run = with_warning(invent(spec), "the GPU was shared");
  run.header.id = "disturbed";
  Trial winner = *run.best();
  winner.disturbed = true;
  run.trials.record(winner);
  return run;
}

Json compared_pair(const Run& before, const Run& after) {
  const Sandbox sandbox;
  store(sandbox, "before.jsonl", before);
  store(sandbox, "after.jsonl", after);
  return parse_json(sandbox.tune({"compare", "before.jsonl", "after.jsonl", "--json"}).out).at("pairs").at(0);
}

bool is_about(const Json& figure, double expected) {
  return std::abs(figure.get<double>() / expected - 1) < 0.001;
}

}  // namespace

TEST_CASE("clocks: runs of one clock are compared on it") {
  const Json slower = compared_pair(device_run({}, 10), device_run({.time_ms = 1.2, .day = 2}, 10.2));
  CHECK(slower["verdict"] == "slower");
  CHECK(slower["clock"] == "device");
  CHECK(is_about(slower["ratio"], 1.2));
  CHECK(slower["new"]["best"]["launch_samples_ms"].empty());

  const Json costlier = compared_pair(device_run({}, 10), device_run({.day = 2}, 15));
  CHECK(costlier["verdict"] == "same");
  CHECK_CONTAINS(costlier["reason"].get<std::string>(), "the time rose from 10.0 ms to 15.0 ms");
  CHECK(compared_pair(device_run({}, 10), device_run({.day = 2}, 10.1))["reason"].get<std::string>().empty());
}

TEST_CASE("clocks: runs of different clocks pair, and are compared on the launch clock") {
  const Json same = compared_pair(invent({.time_ms = 10}), device_run({.day = 2}, 10));
  CHECK(same["verdict"] == "same");
  CHECK(same["clock"] == "launch");
  CHECK(same["new"]["clock"] == "device");
  CHECK(is_about(same["new"]["best"]["time_ms"], 10));
  CHECK_CONTAINS(same["reason"].get<std::string>(), "both are compared on the launch clock");
  CHECK(compared_pair(device_run({}, 10), invent({.time_ms = 10, .day = 2}))["verdict"] == "same");

  const Json slower = compared_pair(invent({.time_ms = 10}), device_run({.day = 2}, 13));
  CHECK(slower["verdict"] == "slower");
  CHECK(is_about(slower["ratio"], 1.3));
}

TEST_CASE("clocks: device times of different timers are not compared") {
  Run by_events = device_run({.time_ms = 2, .day = 2}, 10);
  by_events.summary->device_timer = "events";
  const Json pair = compared_pair(device_run({}, 10), by_events);
  CHECK(pair["verdict"] == "same");
  CHECK(pair["clock"] == "launch");
  CHECK_CONTAINS(pair["reason"].get<std::string>(), "(CUPTI) and the new run the device clock (events)");
}

TEST_CASE("clocks: a compact baseline keeps both times, and a damaged one is refused") {
  const Sandbox sandbox;
  store(sandbox, "base/old.jsonl", invent({.time_ms = 9}));
  store(sandbox, "new.jsonl", device_run({.day = 2}, 10));
  CHECK_CONTAINS(sandbox.tune({"baseline", "accept", "new.jsonl", "--to", "base", "--compact"}).out,
                 "10.0 ms, in place of 9.00 ms on the launch clock");
  const Run kept = read_history({sandbox.path("base")}).entries.at(0).run;
  CHECK(kept.clock() == ClockKind::device);
  CHECK(on_clock(kept, ClockKind::launch).best()->interval_ms.value()[0] > 9.9);

  Trial damaged = *kept.best();
  damaged.launch_ms = 0;
  Run run = kept;
  run.trials.record(damaged);
  store(sandbox, "damaged.jsonl", run);
  CHECK_CONTAINS(sandbox.refusal({"compare", "base", "damaged.jsonl"}), "launch_ms");
}

TEST_CASE("clocks: each table is on one clock, and names it") {
  const Sandbox sandbox;
  store(sandbox, "r/old.jsonl", invent({.time_ms = 10}));
  store(sandbox, "r/new.jsonl", device_run({.day = 2}, 10));
  const auto report = [&](const Words& more) { return sandbox.tune(Words{"report", "r"} + more).out; };
  for (const char* format : {"table", "markdown", "csv", "latex", "html"})
    CHECK_CONTAINS(report({"--format", format}), "Times are on the device clock");
  CHECK_CONTAINS(report({"--format", "csv", "--table", "winners"}), "high_ms,launch_ms,");
  CHECK_CONTAINS(report({"--table", "overview"}), "1.00 ms");

  store(sandbox, "r/other.jsonl", invent({.machine = "other", .time_ms = 20}));
  CHECK_CONTAINS(report({"--table", "overview", "--against", "rig"}), "20.0 ms, 2.00x");
  CHECK_CONTAINS(report({"--format", "csv", "--table", "winners"}), "high_ms,device_ms,");
  for (const char* table : {"overview", "winners", "costs"})
    CHECK_CONTAINS(report({"--table", table}), "different clocks, so their times are on the launch clock");
}

TEST_CASE("clocks: costs across machines of different clocks are ratios of launch times") {
  const Sandbox sandbox;
  Run rig = device_run({}, 10);
  Trial rival = *rig.trials.find(tiled(32));
  rival.launch_ms = 11;
  rig.trials.record(rival);
  Run other = invent({.machine = "other"});
  other.summary->best = tiled(32);
  store(sandbox, "r/rig.jsonl", rig);
  store(sandbox, "r/other.jsonl", other);
  CHECK_CONTAINS(sandbox.tune({"report", "r", "--format", "markdown", "--table", "costs"}).out,
                 "| other | 1.00x | 1.10x |");
}

TEST_CASE("clocks: neither a change of clock nor a disturbed run is a step in the history") {
  const Sandbox sandbox;
  for (int day = 1; day <= 3; ++day) {
    store(sandbox, fmt::format("r/launch{}.jsonl", day), invent({.time_ms = 10, .day = day}));
    store(sandbox, fmt::format("r/device{}.jsonl", day), device_run({.day = day + 3}, 10));
  }
  store(sandbox, "r/disturbed.jsonl", disturbed_run({.time_ms = 15, .day = 7}));
  const auto history = [&] {
    const std::string page = sandbox.tune({"report", "r", "--format", "html"}).out;
    const std::size_t start = page.find("id=\"history\"");
    return page.substr(start, page.find("</section>", start) - start);
  };
  CHECK_CONTAINS(history(), "</b> disturbed");
  CHECK(history().find("%;") == std::string::npos);
  store(sandbox, "r/slow.jsonl", device_run({.day = 8}, 15));
  CHECK_CONTAINS(history(), "2026-03-08: +50%");
}

TEST_CASE("clocks: a sweep sets the CPU against the GPU's time with launching") {
  Run run = device_run({}, 10);
  run.trials.record({.config = {"cpu", "plain", {}},
                     .verified = Verified::screened,
                     .time_ms = 5,
                     .clock = ClockKind::device});
  const std::string text = sweep_text({run}, {"n"});
  for (const char* part : {"1.00 ms", "the CPU is faster", "The winner's time is on the device clock"})
    CHECK_CONTAINS(text, part);
  const std::string mixed = sweep_text({run, invent({.time_ms = 20, .n = 200})}, {"n"});
  CHECK_CONTAINS(mixed, "different clocks");
  CHECK(mixed.find("1.00 ms") == std::string::npos);

  const Sandbox sandbox;
  store(sandbox, "r/small.jsonl", run);
  store(sandbox, "r/large.jsonl", invent({.time_ms = 20, .n = 200}));
  const std::string page = sandbox.tune({"report", "r", "--format", "html"}).out;
  CHECK_CONTAINS(page, "cuda/tiled at n=100: 10.0 ms");
  CHECK_CONTAINS(
      page,
      "faster than the winner</small></td><td class=\"n\" data-v=\"3.33333\">3.33 ms <small>launch clock");
}

TEST_CASE("clocks: the summary and its JSON name the clock and what the time went into") {
  Run run = device_run({}, 10);
  run.summary->spent_s = {{"checks", 2}, {"compiling", 0}, {"finals", 3}, {"start-up", 1}};
  for (const char* part :
       {"on the device clock, which leaves out", "the winner takes 10.0 ms", "(3.33 ms on the launch clock)",
        "Time spent: start-up 1.00 s, checks 2.00 s, finals 3.00 s\n"})
    CHECK_CONTAINS(summary_text(run, "run.jsonl"), part);
  const Json json = parse_json(result_json(run, "run.jsonl"));
  CHECK(json["clock"] == "device");
  CHECK(json["spent_s"]["finals"] == 3);

  run.summary.reset();
  const Json stopped = parse_json(result_json(run, "run.jsonl"));
  CHECK(stopped["clock"] == "launch");
  CHECK(is_about(stopped["best_so_far"]["time_ms"], 10));
}

TEST_CASE("clocks: exports name the clock, and an import claims none") {
  const Sandbox sandbox;
  store(sandbox, "run.jsonl", device_run({}, 10));
  const auto exported = [&](const char* file, const char* format) {
    return sandbox.tune({"export", file, "--format", format}).out;
  };
  for (const char* format : {"header", "toml"})
    CHECK_CONTAINS(exported("run.jsonl", format), "timed on the device clock");
  const Json benchmarks = parse_json(exported("run.jsonl", "benchmark")).at("benchmarks");
  CHECK(benchmarks.front()["name"] == "demo/n=100");
  CHECK(benchmarks.front()["real_time"] > 9000);
  CHECK(benchmarks.back()["run_name"] == "demo/n=100/device clock (CUPTI)");
  CHECK(benchmarks.back()["real_time"] < 1100);

  sandbox.write("run.t4.json", exported("run.jsonl", "t4"));
  CHECK(parse_json(sandbox.read("run.t4.json"))["metadata"]["clock"] == "device");
  REQUIRE(sandbox.tune({"import", "run.t4.json", "--out", "imported.jsonl"}).status == 0);
  for (const std::string& text : {sandbox.read("imported.jsonl"), exported("imported.jsonl", "t4"),
                                  exported("imported.jsonl", "benchmark")})
    CHECK(text.find("\"clock\"") == std::string::npos);
  const std::string report = sandbox.tune({"report", "imported.jsonl"}).out;
  CHECK_CONTAINS(report, "Times that another tool measured are on its own clock.");
  CHECK(report.find("launch clock") == std::string::npos);
}

TEST_CASE("clocks: a disturbance never makes a verdict of slower or faster") {
  const Json slower = compared_pair(invent({}), disturbed_run({.time_ms = 2, .day = 2}));
  CHECK(slower["verdict"] == "inconclusive");
  CHECK(slower["reason"] == "the new run was disturbed: the GPU was shared");
  CHECK(compared_pair(disturbed_run({.time_ms = 2}), invent({.day = 2}))["verdict"] == "inconclusive");
  // In these two the disturbance worked against the verdict.
  CHECK(compared_pair(invent({}), disturbed_run({.time_ms = 0.5, .day = 2}))["verdict"] == "faster");
  CHECK(compared_pair(disturbed_run({}), invent({.time_ms = 2, .day = 2}))["verdict"] == "slower");

  const auto first_release = [](const char* warning) {
    return compared_pair(invent({}), with_warning(invent({.time_ms = 2, .day = 2}), warning))["verdict"];
  };
  CHECK(first_release("the GPU was throttled by its temperature") == "inconclusive");
  CHECK(first_release("another process was using the GPU") == "inconclusive");
  CHECK(first_release("the plugin was built without optimisation") == "slower");
}

TEST_CASE("a site's front page marks a time on the device clock") {
  const Sandbox sandbox;
  store(sandbox, "runs/short.jsonl", device_run({.machine = "short"}, 10));
  store(sandbox, "runs/long.jsonl", invent({.machine = "long", .time_ms = 2}));
  sandbox.tune({"report", "runs", "--format", "site", "--out", "site"});
  CHECK_CONTAINS(sandbox.read("site/index.html"), "<span>1.00 ms (device clock)</span>");
  CHECK_CONTAINS(sandbox.read("site/index.html"), "<span>2.00 ms</span>");
}

}  // namespace tune::test
