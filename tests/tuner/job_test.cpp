// `tune run --from` does the problem of the run.
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {

TEST_CASE("a job takes its run's settings and seed, and flags override them") {
  const Sandbox sandbox;
  const Words small = as_settings("samples=40 features=3 rows=3 columns=4 epochs=2");
  const Words som{"--plugin", "som", "--backend", "cpu"};
  sandbox.report(som + small +
                 Words{"--seed", "5", "--trials", "1", "--budget", "1s", "--out", "best.jsonl"});
  const auto map_of = [&](const std::string& folder, const Words& flags) {
    const Result job = sandbox.tune(Words{"run", "--output", folder} + flags);
    INFO(job.err);
    REQUIRE(job.status == 0);
    return sandbox.shell("cat " + folder + "/*.wts");
  };
  const Words from{"--from", "best.jsonl"};
  const std::string inherited = map_of("a", from);
  CHECK(inherited == map_of("b", som + small + Words{"--seed", "5"}));
  const std::string first_seed = map_of("c", from + Words{"--seed", "0"});
  CHECK(first_seed == map_of("d", som + small));
  CHECK(first_seed != inherited);
  CHECK(map_of("e", from + as_settings("rows=2")).starts_with("%2 4\n"));
}

}  // namespace tune::test
