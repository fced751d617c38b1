// A parameter's values mean what the config file says.
#include <set>

#include "base/text.hpp"
#include "results/store/run_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {

TEST_CASE("a list that mixes text with numbers keeps each value's type") {
  const Sandbox sandbox;
  sandbox.write("job.toml", R"(plugin = "command"
constraints = ["jobs == 'auto' or jobs > 1"]
[problem]
run = ["sh", "-c", "echo 7", "{jobs}"]
[parameters]
jobs = ["auto", 1, 2, 4])");
  std::set<Value> tried;
  for (const Trial& trial : sandbox.report({"--config", "job.toml"}).trials)
    tried.insert(trial.config.parameters.at("jobs"));
  CHECK(tried == std::set<Value>{Value("auto"), Value(2), Value(4)});
}

TEST_CASE("a flag takes the type that the config file gives its setting") {
  const Sandbox sandbox;
  sandbox.write("job.toml", R"(plugin = "command"
constraints = ["version != 3.2", "n > 0"]
[problem]
run = ["sh", "-c", "echo \"$*\" >>\"$LOG\"; echo 7", "sh", "{version}", "{n}", "<{gap}>", "{x}", 0.50]
version = "3.9"
n = 1_000
gap = "a"
[parameters]
x = [1])");
  const auto arguments = [&](const Words& flags) {
    const std::string log = shell_quote(sandbox.path("../log").string());
    const Result result =
        sandbox.tune(Words{"--config", "job.toml", "--budget", "0.2s"} + flags, "export LOG=" + log);
    INFO(result.err);
    REQUIRE(result.status == 0);
    return sandbox.shell("sort -u " + log + "; rm " + log);
  };
  CHECK(arguments({}) == "3.9 1000 <a> 1 0.50\n");
  CHECK(arguments({"--set", "version=3.20", "--set", "n=1e6", "--set", "gap= "}) ==
        "3.20 1000000 < > 1 0.50\n");
  CHECK(arguments({"--set", "version=007", "--set", "n=2.0", "--set", "gap="}) == "007 2.0 <> 1 0.50\n");
}

TEST_CASE("a flag is text where a constraint compares it with text, and a secret number is not stored") {
  const Sandbox sandbox;
  sandbox.write("job.toml", R"(plugin = "command"
constraints = ["x == 1 or tag != '3.10'", "tag != 'hunter2'"]
[problem]
run = ["sh", "-c", "echo 7", "{tag}", "{x}", "{pin_key}"]
env = { DB_PASSWORD = "hunter2" }
tag = "latest"
pin_key = 1
[parameters]
x = [1, 2])");
  const Words search{"--config", "job.toml", "--trials", "2", "--budget", "1s"};
  const Report report = sandbox.report(search + as_settings("tag=3.10"));
  CHECK(report.problem.at("tag") == Value("3.10"));
  CHECK(report.trials.size() == 1);
  CHECK(sandbox.read(report.run_file).find("hunter2") == std::string::npos);

  const std::string file = sandbox.report(search + as_settings("pin_key=0048151623")).run_file;
  CHECK(sandbox.read(file).find("48151623") == std::string::npos);
  CHECK(sandbox.tune({"bench", file, "--budget", "0.3s"}).status == 0);
}

TEST_CASE("two spellings of a number are two values, and only the same spelling is resumed") {
  const Sandbox sandbox;
  const std::string start = R"(plugin = "command"
[problem]
run = ["sh", "-c", "echo 7; [ $0 != 3.1 ]", "{python}"]
[parameters]
)";
  sandbox.write("job.toml", start + "python = [3.9, 3.1]");
  const Words search{"--config", "job.toml", "--out", "run.jsonl", "--trials", "3"};
  CHECK(sandbox.report(search).trial("python", guess_value("3.1")).status == Status::crashed);
  sandbox.write("job.toml", start + "python = [3.9, 3.1, 3.10]");
  const Report resumed = sandbox.report(search + Words{"--resume"});
  CHECK(resumed.trial("python", guess_value("3.1")).status == Status::crashed);
  CHECK(resumed.trial("python", guess_value("3.10")).status == Status::ok);
}

}  // namespace tune::test
