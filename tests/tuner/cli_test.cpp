// Flags and config files, as people write them, and what a search prints.
#include "results/records/json_codec.hpp"
#include "results/store/run_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {

TEST_CASE("a search closes with its winner and keeps a complete run file") {
  const Sandbox sandbox;
  const Result result = sandbox.tune({"--plugin", test_plugin("faults"), "--backend", "cpu", "--param",
                                      "kind=good_slow,nan,winner", "--out", "a/b.jsonl", "--tag",
                                      "branch=x=1", "--machine", "rig"});
  CHECK(result.status == 0);
  for (const char* part : {"faults on rig: 3 trials, 1 rejected", "95% interval", "\nwinner ", "\ndefault ",
                           "optimum", "Rejected as wrong: 1", "y[7]: got NaN", "Run file: a/b.jsonl"}) {
    CHECK_CONTAINS(result.out, part);
  }
  CHECK(result.err.find('\x1b') == std::string::npos);
  const Run run = read_run(sandbox.path("a/b.jsonl"));
  CHECK(run.header.tags.at("branch") == "x=1");
  CHECK(run.header.plugin_hash == hash_file(test_plugin("faults")));
  CHECK_CONTAINS(run.header.build.flags, "-O");
  REQUIRE(run.best() != nullptr);
  CHECK(run.best()->samples_ms.size() >= 2);
  CHECK(run.best()->interval_ms.value()[0] <= run.best()->time_ms);
}

TEST_CASE("the JSON has every key of the interface") {
  const Json json = parse_json(
      Sandbox()
          .tune({"--plugin", "vector", "--backend", "cpu", "--set", "n=1000", "--trials", "1", "--json"})
          .out);
  for (const char* key :
       {"plugin", "problem", "machine", "run_file", "best", "default", "ties", "unresolved", "trials"})
    CHECK(json.contains(key));
  for (const char* key :
       {"config", "status", "verified", "reason", "time_ms", "interval_ms", "peak_bytes", "metrics"}) {
    CHECK(json["trials"][0].contains(key));
  }
  CHECK(json["best"]["config"]["backend"] == "cpu");
  CHECK(json["best"]["config"]["chunk"] == 16384);
  CHECK(json["best"]["verified"] == "final");
}

TEST_CASE("a config file from Windows works and a flag overrides it") {
  const Sandbox sandbox;
  sandbox.write("my configs/données.txt", "x");
  sandbox.write(
      "my configs/c.toml",
      "\xEF\xBB\xBFplugin = '" + test_plugin("delay") +
          "'\r\nconstraints = ['twin % 2 == 0 and twin < twins - 2']\r\n"
          "[problem]\r\ninput = 'données.txt'\r\ntwins = 5\r\n[parameters]\r\ntwin = [2, 4, 5, 6]\r\n"
          "[search]\r\nbackend = 'CPU'\r\nbudget = '1.5h'\r\nmax_memory = '12 GiB'\r\nwarm-cache = true\r\n");
  const Report report =
      sandbox.report({"--set", "twins=8", "--config", "my configs/c.toml", "--max-memory=12GB"});
  CHECK(report.trials.size() == 2);
  CHECK(report.default_trial->config.parameters.at("twin") == Value(2));
  const Header header = read_run(sandbox.path(report.run_file)).header;
  CHECK(header.problem.at("input") == Value(sandbox.path("my configs/données.txt").string()));
  CHECK(header.budget_s == 5400);
  CHECK(header.method.max_memory_bytes == 12'000'000'000);
  CHECK(header.method.warm_cache);
}

TEST_CASE("a mistake in a config file gets its line and the nearest name") {
  const Sandbox sandbox;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"plugin = 'vector'\n[search]\nbugdet = '1s'",
       "c.toml:3: unknown key 'bugdet'; did you mean 'budget'?"},
      {"plugin = 'vector'\n[serach]", "c.toml:2: unknown key 'serach'; did you mean 'search'?"},
      {"\nplugin = 'vectro'", "c.toml:2: unknown plugin 'vectro'; did you mean 'vector'?"},
      {"plugin = 'vector'\n[parameters]\nchnuk = [1024]",
       "c.toml:3: unknown parameter 'chnuk'; did you mean 'chunk'?"},
      {"plugin = 'vector'\n[parameters]\nchunk = [7]",
       "c.toml:3: chunk cannot be '7'; the plugin offers 1024, 16384, 262144"},
      {"plugin = 'stereo'\n[problem]\nwindwo = 9",
       "c.toml:3: unknown setting 'windwo'; did you mean 'window'?"},
      {"plugin = 'vector'\n[problem]\nn = 'many'", "c.toml:3: n must be an integer, not 'many'"},
      {"plugin = 'vector'\n[problem]\nn = 0", "c.toml:3: n must be from 1 to"},
      {"plugin = 'vector'\nbudget = '1s'", "c.toml:2: budget belongs under [search]"},
      {"plugin = 'vector'\nconstraints = ['chunk < treads']",
       "c.toml:2: column 9: unknown name 'treads'; did you mean 'threads'?"},
      {"plugin = 'vector'\nconstraints = ['n < 0']", "\"n < 0\" (c.toml:2) rules out all of cpu/scale"},
      {"plugin = vector", "c.toml:1:10"}};
  for (const auto& [config, message] : cases) {
    sandbox.write("c.toml", config);
    CHECK_CONTAINS(sandbox.refusal({"--config", "c.toml"}), message);
  }
  CHECK_FALSE(exists(sandbox.path("results")));
}

TEST_CASE("a mistake on the command line gets the nearest name") {
  const Sandbox sandbox;
  const Words vector{"--plugin", "vector"};
  CHECK_CONTAINS(sandbox.refusal(vector + Words{"--bugdet", "5s"}),
                 "unknown flag '--bugdet'; did you mean '--budget'?");
  CHECK_CONTAINS(sandbox.refusal(vector + Words{"--backend", "cdua"}), "unknown backend 'cdua'");
  CHECK_CONTAINS(sandbox.refusal(vector + Words{"--strategy", "radnom"}), "did you mean 'random'?");
  CHECK_CONTAINS(sandbox.refusal(vector + Words{"--budget", "soon"}),
                 "--budget: 'soon' is not a positive duration");
  CHECK_CONTAINS(sandbox.refusal(vector + Words{"--param", "n=5"}), "n is a setting");
  CHECK_CONTAINS(sandbox.refusal(vector + Words{"--device", "99"}), "there is no device 99");
  CHECK_CONTAINS(sandbox.refusal(vector + Words{"--trials"}), "--trials");
  CHECK_CONTAINS(sandbox.refusal({"lsit"}), "did you mean 'list'?");
  CHECK_CONTAINS(sandbox.refusal({}), "name a plugin");
  CHECK_CONTAINS(sandbox.refusal({"run", "--plugin", "vector", "--output", "o"}), "has no job");
  CHECK_CONTAINS(sandbox.tune({"--help"}).out, "--max-memory");
}

TEST_CASE("a backend that the machine lacks is a note unless it was asked for") {
  const Sandbox sandbox;
  const Result asked =
      sandbox.tune({"--plugin", "vector", "--backend", "CUDA"}, "export CUDA_VISIBLE_DEVICES=");
  CHECK(asked.status == 2);
  CHECK_CONTAINS(asked.err, "cannot run here");
  const Result left = sandbox.tune({"--plugin", "vector", "--set", "n=1000", "--trials", "1"},
                                   "export CUDA_VISIBLE_DEVICES=");
  CHECK(left.status == 0);
  CHECK_CONTAINS(left.out, "cpu/scale");
}

TEST_CASE("verifying fails for one wrong configuration, although there is a winner") {
  const Sandbox sandbox;
  const Words job{"--plugin", test_plugin("delay"), "--backend", "cpu", "--set", "twins=3", "--json"};
  const Result sound = sandbox.tune(job + Words{"--verify"});
  CHECK(sound.status == 0);
  CHECK(std::ranges::count(parse_reports(sound.out).at(0).trials, Verified::final, &Trial::verified) == 3);
  CHECK(sandbox.tune(job + Words{"--verify"}, "export DELAY_WRONG=2").status == 1);
  CHECK(sandbox.tune(job, "export DELAY_WRONG=2").status == 0);
}

TEST_CASE("a search over both backends reports the best of each", "[gpu]") {
  SKIP_UNLESS(has_gpu(), "no GPU");
  const Words vector{"--plugin", "vector", "--trials", "4", "--budget", "8s"};
  const Sandbox sandbox;
  const Result result = sandbox.tune(vector);
  CHECK_CONTAINS(result.out, "\nbest cpu ");
  CHECK_CONTAINS(result.out, "\nbest cuda ");
  const Report copied = sandbox.report(vector + Words{"--backend", "CUDA", "--with-transfers"});
  CHECK(copied.best->steps_ms.at("upload") > 0);
  CHECK(copied.best->steps_ms.at("download") > 0);
}

}  // namespace tune::test
