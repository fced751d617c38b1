// What release 0.1 wrote still opens, pairs and benches. The files are in tests/fixtures/release-0.1.
#include "base/text.hpp"
#include "results/records/json_codec.hpp"
#include "results/store/history.hpp"
#include "results/store/identity.hpp"
#include "results/store/run_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

void copy_release_files(const Sandbox& sandbox) {
  sandbox.shell("cp -r " + shell_quote(source_file("tests/fixtures/release-0.1")) + "/. .");
}

// Every key of `stored`, at any depth, has the same value in `read`.
void check_holds(const Json& read, const Json& stored) {
  const Json leaves = read.flatten();
  const Json stored_leaves = stored.flatten();
  for (const auto& leaf : stored_leaves.items()) {
    INFO(leaf.key());
    if (leaf.key() != "/record") CHECK(leaves.value(leaf.key(), Json("absent")) == leaf.value());
  }
}

}  // namespace

TEST_CASE("the run files of release 0.1 open whole") {
  const std::vector<std::filesystem::path> files = run_files_in(source_file("tests/fixtures/release-0.1"));
  REQUIRE(files.size() == 13);
  for (const std::filesystem::path& file : files) {
    INFO(file);
    const Run run = read_run(file);
    std::map<std::string, Json> last;
    for (const std::string& line : split(trim(read_file(file, max_run_bytes)), '\n')) {
      const Json record = parse_json(line);
      last[dump_line(record.value("config", record["record"]))] = record;
    }
    REQUIRE(last.size() == run.trials.all().size() + 2);
    check_holds(encode(run.header), last[R"("header")"]);
    check_holds(encode(run.summary), last[R"("summary")"]);
    for (const Trial& trial : run.trials.all())
      check_holds(encode(trial), last[dump_line(encode(trial.config))]);
  }
}

TEST_CASE("the baselines of release 0.1 pair with new runs") {
  const Sandbox sandbox;
  copy_release_files(sandbox);
  const Words common{"--machine", "rig", "--budget", "1s", "--out", "new"};
  sandbox.report(Words{"--config", "app/sum.toml"} + common);
  sandbox.report(Words{"--config", "app/night.toml", "--problem", "inline"} + common);
  sandbox.report(Words{"--plugin", "vector", "--backend", "cpu", "--param", "threads=1", "--set", "n=1000"} +
                 common);
  sandbox.report(
      Words{"--plugin", "cholesky", "--backend", "cpu", "--param", "threads=1", "--input", "app/small.mtx"} +
      common);
  for (const char* baseline : {"runs", "baseline", "redacted"}) {
    const Json pairs = parse_json(sandbox.tune({"compare", baseline, "new", "--json"}).out)["pairs"];
    REQUIRE(pairs.size() == 4);
    for (const Json& pair : pairs) CHECK(pair["ratio"].is_number());
  }
}

TEST_CASE("the baselines of release 0.1 bench beside their config files") {
  const std::string baseline = GENERATE("baseline", "redacted");
  const Sandbox sandbox;
  copy_release_files(sandbox);
  const Words bench{"bench", baseline, "--machine", "rig",     "--budget",
                    "1s",    "--out",  "new",       "--input", "app/small.mtx"};
  CHECK(sandbox.tune(bench).status == 0);
  CHECK(read_history({sandbox.path("new")}).all().size() == 4);
  sandbox.shell("sed -i s/40/120/ app/sum.sh; rm " + baseline + "/[vc][eh]*");
  CHECK_CONTAINS(sandbox.tune({"bench", baseline, "--machine", "rig", "--budget", "1s", "--compare"}).out,
                 "Failed: 2 slower");
}

TEST_CASE("values that release 0.1 respelled still pair, bench and share a row") {
  const Sandbox sandbox;
  sandbox.shell("cp -r " + shell_quote(source_file("tests/fixtures/release-0.1-values")) + "/. .");
  const Words common{"--machine", "rig"};
  REQUIRE(
      sandbox.tune(Words{"--config", "app/values.toml", "--trials", "4", "--out", "new"} + common).status ==
      0);
  const Result bench = sandbox.tune(Words{"bench", "baseline", "--compare", "--out", "benched"} + common);
  CHECK_CONTAINS(bench.out, "Passed: 2 same");
  CHECK_CONTAINS(bench.out, "jobs=2 x=4\n");
  for (const char* older : {"baseline", "benched"})
    CHECK_CONTAINS(sandbox.tune({"compare", older, "new"}).out, "Passed: 2 same");
  const std::string table = sandbox.tune({"report", "baseline", "new", "--format", "csv"}).out;
  CHECK_CONTAINS(table, "density=0.50 ");
  CHECK(table.find("density=0.5 ") == std::string::npos);
  CHECK(was_recorded_as("0.50,1.0,a", "0.5,1,a"));
  CHECK_FALSE(was_recorded_as("0.50,1.0", "0.5,2"));
  CHECK_CONTAINS(sandbox.refusal({"report", "new", "--baseline", ""}), "the value is empty");
}

TEST_CASE("what is published from the runs of release 0.1 holds none of their secrets") {
  const Sandbox sandbox;
  copy_release_files(sandbox);
  sandbox.shell("mkdir -p shared/t4");
  CHECK(sandbox.tune({"baseline", "accept", "runs", "--to", "shared/baseline"}).status == 0);
  CHECK(sandbox.tune({"export", "runs", "--format", "t4", "--out", "shared/t4"}).status == 0);
  CHECK(sandbox.tune({"report", "runs", "--out", "shared/page.html"}).status == 0);
  CHECK(sandbox.tune({"compare", "runs/sum.jsonl", "bench.jsonl", "--out", "shared/verdict.json"}).status ==
        0);
  CHECK(sandbox.shell("grep -rlE 'invented|build-host' shared || :").empty());
  CHECK_CONTAINS(sandbox.read("shared/page.html"), "cannot reach");
}

TEST_CASE("a host that release 0.1 redacted is not called a change") {
  const Sandbox sandbox;
  copy_release_files(sandbox);
  sandbox.report({"--config", "app/sum.toml", "--machine", "rig", "--budget", "1s", "--out", "new"});
  CHECK(sandbox.tune({"compare", "redacted", "new"}).out.find("host host") == std::string::npos);
  CHECK_CONTAINS(sandbox.tune({"compare", "baseline", "new"}).out, "host host");
}

}  // namespace tune::test
