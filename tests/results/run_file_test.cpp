// Run files keep every whole record, wherever they are cut.
#include "results/store/run_file.hpp"

#include <algorithm>

#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

Trial numbered(std::int64_t number) {
  Trial trial;
  trial.config = {"cpu", "v", {{"i", number}, {"mode", "é\n\""}, {"on", true}, {"share", 2.0}}};
  trial.time_ms = 0.1 + static_cast<double>(number);
  trial.verified = Verified::screened;
  return trial;
}

std::string three_trials(const Sandbox& sandbox) {
  RunFile file = RunFile::create(sandbox.path("whole.jsonl"), {});
  for (const int number : {0, 1, 2}) file.append(numbered(number));
  return sandbox.read("whole.jsonl");
}

void accept_any(const Header& /*stored*/, const Header& /*now*/) {}

}  // namespace

TEST_CASE("a run file cut at any byte resumes with every whole record") {
  const Sandbox sandbox;
  const std::string whole = three_trials(sandbox);
  for (std::size_t cut = 0; cut <= whole.size(); ++cut) {
    INFO(cut);
    sandbox.write("cut.jsonl", whole.substr(0, cut));
    // A record that lacks only its newline is whole.
    const auto lines = static_cast<std::size_t>(std::ranges::count(whole.substr(0, cut + 1), '\n'));
    const std::size_t kept = lines > 0 ? lines - 1 : 0;
    {
      RunFile file = RunFile::resume(sandbox.path("cut.jsonl"), {}, accept_any);
      REQUIRE(file.run().trials.all().size() == kept);
      for (auto next = static_cast<std::int64_t>(kept); next < 3; ++next) file.append(numbered(next));
    }
    REQUIRE(sandbox.read("cut.jsonl") == whole);
  }
}

TEST_CASE("a configuration's last record stands and keeps its types") {
  const Sandbox sandbox;
  RunFile file = RunFile::create(sandbox.path("run.jsonl"), {});
  Trial trial = numbered(1);
  file.append(trial);
  trial.status = Status::wrong;
  trial.reason = "not UTF-8: \xFF";
  file.append(trial);
  const Run run = read_run(sandbox.path("run.jsonl"));
  REQUIRE(run.trials.all().size() == 1);
  CHECK(run.trials.all()[0].config == trial.config);
  CHECK(run.trials.all()[0].status == Status::wrong);
  CHECK_FALSE(run.trials.all()[0].verified);
  CHECK_CONTAINS(error_of([&] { RunFile::resume(sandbox.path("run.jsonl"), {}, accept_any); }),
                 "another tune is writing");
}

TEST_CASE("a run file survives Windows and damage is named by line") {
  const Sandbox sandbox;
  const std::string whole = three_trials(sandbox);
  std::string windows = "\xEF\xBB\xBF";
  for (const char c : whole) windows += c == '\n' ? std::string("\r\n\r\n") : std::string(1, c);
  CHECK(parse_run(windows, "f").run->trials.all().size() == 3);
  std::string damaged = whole;
  damaged[whole.find('\n') + 1] = '?';
  CHECK_CONTAINS(error_of([&] { parse_run(damaged, "f"); }), "f:2: not JSON");
  CHECK_CONTAINS(error_of([&] { parse_run(R"({"record":"header","format":99})", "f"); }), "format 99");
  CHECK_CONTAINS(error_of([&] { parse_run(std::string(100000, '[') + "\n\n{}", "f"); }), "nested");
}

TEST_CASE("resuming never wipes a file that is no run") {
  const Sandbox sandbox;
  sandbox.write("notes.jsonl", "my notes");
  CHECK_THROWS(RunFile::resume(sandbox.path("notes.jsonl"), {}, accept_any));
  CHECK(sandbox.read("notes.jsonl") == "my notes");
}

}  // namespace tune::test
