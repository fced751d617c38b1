// Nothing is lost to Ctrl-C, SIGKILL or a full disk, and only the same run can be resumed.
#include <algorithm>
#include <csignal>
#include <fstream>

#include "base/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

Words delay() {
  return {"--plugin", test_plugin("delay"), "--backend", "cpu", "--out", "run.jsonl"};
}

std::size_t screened_lines(const std::string& text) {
  return static_cast<std::size_t>(std::ranges::count_if(split(text, '\n'), [](const std::string& line) {
    return line.find(R"("verified":"screened")") != std::string::npos && line.ends_with('}');
  }));
}

// Workers inherit the sandbox as their working directory; a zombie has none.
bool any_process_in(const Sandbox& sandbox) {
  return std::ranges::any_of(std::filesystem::directory_iterator("/proc"), [&](const auto& entry) {
    std::error_code gone;
    return std::filesystem::read_symlink(entry.path() / "cwd", gone) == sandbox.path("x").parent_path();
  });
}

void check_resumes_whole(const Sandbox& sandbox, const Words& arguments, std::size_t configurations) {
  const std::string before = sandbox.read("run.jsonl");
  const Report report = sandbox.report(arguments + Words{"--resume"});
  const std::string after = sandbox.read("run.jsonl");
  CHECK(after.starts_with(before.substr(0, before.rfind('\n'))));
  CHECK(screened_lines(after) == configurations);
  CHECK(report.trials.size() == configurations);
  CHECK(report.best);
}

}  // namespace

TEST_CASE("a signal leaves no process and the run resumes without repeating a trial") {
  const int signal = GENERATE(SIGINT, SIGKILL);
  const Sandbox sandbox;
  const Words arguments =
      delay() + Words{"--set", "microseconds=20000", "--set", "twins=12", "--trials", "12", "--budget", "8s"};
  const auto process = sandbox.start(arguments);
  REQUIRE(eventually([&] { return screened_lines(sandbox.read("run.jsonl")) >= 2; }));
  REQUIRE(any_process_in(sandbox));
  kill(std::stoi(sandbox.read(".pid")), signal);
  const Result result = sandbox.finish(*process);
  if (signal == SIGINT) {
    CHECK(result.status == 130);
    CHECK_CONTAINS(result.out, "best so far");
  }
  CHECK(eventually([&] { return !any_process_in(sandbox); }));
  check_resumes_whole(sandbox, arguments, 12);
}

TEST_CASE("Ctrl-C ends a launch that never would and names no winner") {
  const Sandbox sandbox;
  const auto process = sandbox.start({"--plugin", test_plugin("faults"), "--backend", "cpu", "--param",
                                      "kind=hang", "--timeout", "1h", "--json"});
  REQUIRE(eventually([&] { return sandbox.read(".err").find("trial 1") != std::string::npos; }));
  kill(std::stoi(sandbox.read(".pid")), SIGINT);
  const Result result = sandbox.finish(*process);
  CHECK(result.status == 130);
  CHECK_FALSE(any_process_in(sandbox));
  CHECK_FALSE(parse_reports(result.out).at(0).best);
}

TEST_CASE("a full disk stops the run with its cause and the run resumes") {
  const Sandbox sandbox;
  const Result result = sandbox.tune(delay(), "ulimit -f 8");
  CHECK(result.status == 2);
  CHECK_CONTAINS(result.err, "cannot write run.jsonl: File too large");
  CHECK_CONTAINS(result.out, "best so far");
  check_resumes_whole(sandbox, delay(), 20);
}

TEST_CASE("resuming refuses another run by naming the difference and a run file is never overwritten") {
  const Sandbox sandbox;
  sandbox.write("input.txt", "first");
  const Words same = delay() + Words{"--set", "twins=2", "--input", "input.txt"};
  const Report first = sandbox.report(same);
  const std::string stored = sandbox.read("run.jsonl");
  CHECK_CONTAINS(sandbox.refusal(same), "run.jsonl exists");

  const Words resume = same + Words{"--resume"};
  sandbox.write("rebuilt.so", read_file(test_plugin("delay"), 1 << 28) + "\n");
  CHECK_CONTAINS(sandbox.refusal(resume + Words{"--plugin", "./rebuilt.so"}), "plugin binary");
  CHECK_CONTAINS(sandbox.refusal(resume + Words{"--set", "twins=3"}), "twins was '2' and is now '3'");
  CHECK_CONTAINS(sandbox.refusal(resume + Words{"--machine", "other"}), "the machine was");
  CHECK_CONTAINS(sandbox.refusal(resume + Words{"--warm-cache"}), "--warm-cache was off and is now on");
  CHECK_CONTAINS(sandbox.refusal(resume + Words{"--with-transfers"}), "--with-transfers");
  sandbox.write("moved.txt", "first");
  sandbox.write("input.txt", "second");
  CHECK_CONTAINS(sandbox.refusal(resume), "the contents of the input changed");

  CHECK(sandbox.report(resume + Words{"--input", "moved.txt"}).best->time_ms == first.best->time_ms);
  CHECK(sandbox.read("run.jsonl") == stored);
}

TEST_CASE("resuming in a folder finds the run and a narrower space keeps its own winner") {
  const Sandbox sandbox;
  const Words arguments{"--plugin", test_plugin("delay"), "--backend", "cpu", "--set", "twins=9",
                        "--set",    "advantage=0.9"};
  const Report first = sandbox.report(arguments + Words{"--param", "twin=0,7"});
  const Report second = sandbox.report(arguments + Words{"--param", "twin=1,2", "--resume"});
  CHECK(second.run_file == first.run_file);
  CHECK(second.trials.size() == 4);
  CHECK(second.best->config.parameters.at("twin") != Value(7));
}

}  // namespace tune::test
