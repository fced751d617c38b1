// No file of the user's is replaced unless they meant it.
#include "tests/support/catch.hpp"
#include "tests/support/invented.hpp"

namespace tune::test {

TEST_CASE("a named output is replaced unless it is plainly something else") {
  const Sandbox sandbox;
  store(sandbox, "a.jsonl", invent({}));
  const std::map<std::string, std::string> foreign{
      {"job.toml", "plugin = 'command'\n"},
      {"job.txt", "plugin = \"vector\"\n[problem]\nn = 3\n"},
      {"results.csv", "block,time_ms\n32,1.5\n"},
      {"cache.json", R"({"tune_params_keys": ["x"], "cache": {}})"},
      {"mine.h", "int f();\n"},
      {"mine.cxx", "int x;\n"},
      {"main.rs", "fn main() {}\n"},
      {"package.json", R"({"name": "mine"})"},
      {"kernel.cu", "__global__ void k() {}"}};
  for (const auto& [name, text] : foreign) {
    sandbox.write(name, text);
    const std::string message = sandbox.refusal({"export", "a.jsonl", "--format", "toml", "--out", name});
    CHECK_CONTAINS(message, name + " is a");
    CHECK_CONTAINS(message, "--overwrite");
    CHECK(sandbox.read(name) == text);
    CHECK(sandbox.tune({"export", "a.jsonl", "--format", "toml", "--out", name, "--overwrite"}).status == 0);
  }
  CHECK_CONTAINS(sandbox.refusal({"report", "a.jsonl", "--format", "csv", "--out", "a.jsonl", "--overwrite"}),
                 "a run file");

  sandbox.write("notes.md", "# Old notes\n");
  for (const Words& twice :
       std::vector<Words>{{"report", "a.jsonl", "--out", "notes.md"},
                          {"report", "a.jsonl", "--out", "ours.csv"},
                          {"report", "a.jsonl", "--out", "ours.txt"},
                          {"export", "a.jsonl", "--out", "ours.toml"},
                          {"export", "a.jsonl", "--format", "header", "--out", "ours.h"},
                          {"export", "a.jsonl", "--format", "t4", "--out", "ours.json"},
                          {"export", "a.jsonl", "--format", "benchmark", "--out", "ours.json"}}) {
    for (int call = 0; call < 2; ++call) CHECK(sandbox.tune(twice).status == 0);
  }
}

TEST_CASE("a rewritten file keeps its mode, and a link stays a link") {
  const Sandbox sandbox;
  store(sandbox, "a.jsonl", invent({}));
  sandbox.shell("mkdir site; : >site/page.html; chmod 640 site/page.html; ln -s site/page.html page.html");
  REQUIRE(sandbox.tune({"report", "a.jsonl", "--out", "page.html"}).status == 0);
  CHECK(sandbox.shell("stat -c '%a %F' site/page.html page.html; ls -A site") ==
        "640 regular file\n777 symbolic link\npage.html\n");
}

TEST_CASE("a job replaces no input, under any name") {
  const Sandbox sandbox;
  const std::string matrix = "%%MatrixMarket matrix array real general\n1 1\n9\n";
  sandbox.write("a.mtx", matrix);
  sandbox.shell("ln -s a.mtx soft.mtx; ln a.mtx hard.mtx");
  const Words problem{"--plugin", "cholesky", "--backend", "cpu", "--input", "a.mtx"};
  for (const char* output : {"./a.mtx", "soft.mtx", "hard.mtx"})
    CHECK_CONTAINS(sandbox.refusal(Words{"run", "--output", output, "--overwrite"} + problem),
                   "is an input of this command");
  CHECK(sandbox.read("a.mtx") == matrix);
  sandbox.report(problem + Words{"--trials", "1", "--out", "best.jsonl"});
  CHECK_CONTAINS(sandbox.refusal({"run", "--from", "best.jsonl", "--output", "best.jsonl"}), "best.jsonl");
  for (int call = 0; call < 2; ++call)
    CHECK(sandbox.tune({"run", "--from", "best.jsonl", "--output", "l.mtx"}).status == 0);
}

TEST_CASE("a file in an output folder is replaced only while it is what Truetune wrote") {
  const Sandbox sandbox;
  const Words job{"run", "--plugin", "stereo", "--backend", "cpu", "--output", "out"};
  REQUIRE(sandbox.tune(job).status == 0);
  sandbox.shell("cp -r out copy; rm -r out; mv copy out");
  CHECK(sandbox.tune(job).status == 0);

  sandbox.shell(
      "for map in out/stereo/normal_maps/*; do echo foreign >\"$map\"; done; rm out/stereo/depth_maps/*");
  CHECK_CONTAINS(sandbox.refusal(job), "photometric.bin was not written by Truetune");
  CHECK(sandbox.shell("ls out/stereo/depth_maps; cat out/stereo/normal_maps/* | uniq") == "foreign\n");
  CHECK(sandbox.tune(job + Words{"--overwrite"}).status == 0);
}

TEST_CASE("a night replaces no report of another's, and says so before it measures") {
  const Sandbox sandbox;
  sandbox.write("m.toml", "out = 'n'\n[problems.v]\nplugin = 'vector'");
  sandbox.write("n/x/report.md", "Mine");
  CHECK_CONTAINS(sandbox.refusal({"matrix", "m.toml", "--night", "x"}),
                 "report.md was not written by Truetune");
  CHECK(!exists(sandbox.path("n/x/runs")));
}

}  // namespace tune::test
