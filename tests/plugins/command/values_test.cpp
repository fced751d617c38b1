// A parameter's values mean what the config file says.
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

}  // namespace tune::test
