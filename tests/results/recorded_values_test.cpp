// A winner that release 0.1 recorded as text is found among typed values.
#include "results/compare/recorded_values.hpp"

#include "tests/support/catch.hpp"

namespace tune::test {

TEST_CASE("a recorded configuration is found by the spelling of its values") {
  const auto with_jobs = [](const Value& jobs) {
    return Configuration{"external", "command", {{"jobs", jobs}, {"level", Value("1")}}};
  };
  Trials trials;
  trials.record({.config = with_jobs(Value("auto"))});
  trials.record({.config = with_jobs(Value(2)), .status = Status::wrong});
  const Trial* found = find_recorded(trials, with_jobs(Value("2")));
  REQUIRE(found != nullptr);
  CHECK(found->status == Status::wrong);
  CHECK(find_recorded(trials, with_jobs(Value("3"))) == nullptr);
}

}  // namespace tune::test
