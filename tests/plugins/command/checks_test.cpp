// What counts as evidence that a program's output is right.
#include "plugins/command/outputs.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/programs.hpp"

namespace tune::test {

TEST_CASE("an output of NaNs is no reference") {
  for (const char* output : {"residual nan nan nan", "iteration 100: loss=-nan", "[NaN, NaN]", "norm: inf"})
    CHECK(command::is_mostly_nan(output));
  for (const char* output : {"banana 3", "1.5 nan 2.5 3.5", "distances 0 4 inf inf", "PASS"})
    CHECK_FALSE(command::is_mostly_nan(output));
  const std::vector<float> nans(50, NAN);
  const std::vector<int> negative{-1, -1, -2, 0};
  CHECK(command::is_mostly_nan({reinterpret_cast<const char*>(nans.data()), sizeof(float) * nans.size()}));
  CHECK_FALSE(command::is_mostly_nan(
      {reinterpret_cast<const char*>(negative.data()), sizeof(int) * negative.size()}));

  const Sandbox sandbox;
  CHECK_CONTAINS(sandbox.refusal(write_program(sandbox, {.script = "echo residual nan"})), "NaN");
}

TEST_CASE("a check of words is sound, and one of nothing is not") {
  const Sandbox sandbox;
  const auto with_check = [&](const std::string& check) {
    return write_program(sandbox, {.script = "[ $1 = 1 ] && echo 'PASS: 12 tests' || echo 'FAIL: 12 tests'",
                                   .problem = "run = ['sh', 'app.sh', '{p}']\ncheck = " + check});
  };
  for (const char* check : {"['grep', '-q', 'PASS', '{stdout}']", "['grep', '-q', 'PASS']"}) {
    const Report report = sandbox.report(with_check(check));
    CHECK(status_of(report, 1) == Status::ok);
    CHECK(status_of(report, 2) == Status::wrong);
  }
  CHECK_CONTAINS(sandbox.tune(with_check("['true']")).err, "the check command is broken");
}

TEST_CASE("an output that the check ignores is compared with the default's") {
  const Sandbox sandbox;
  const Words job = write_program(
      sandbox,
      {.script = "echo $(($1 == 1 ? 42 : 4200)) >a; echo $(($1 == 3 ? 0 : 7)) >b",
       .problem = "run = ['sh', 'app.sh', '{p}']\noutputs = ['a', 'b']\ncheck = ['grep', '-q', '^42', 'a']",
       .parameters = "p = [1, 2, 3]"});
  const Report report = sandbox.report(job);
  CHECK(status_of(report, 2) == Status::ok);
  CHECK_CONTAINS(report.trial("p", 3).reason, "b, line 1: got '0', expected '7'");
}

TEST_CASE("a file that the check reads is not inherited, though it is no declared output") {
  const Sandbox sandbox;
  const Words job = write_program(
      sandbox, {.script = "[ $1 = 2 ] || echo 42 >result",
                .problem = "run = ['sh', 'app.sh', '{p}']\ncheck = ['grep', '-q', '42', 'result']"});
  const Report report = sandbox.report(job);
  CHECK(status_of(report, 1) == Status::ok);
  CHECK(status_of(report, 2) == Status::wrong);
}

TEST_CASE("a check that looks at nothing does not pass for a test of the build") {
  const Sandbox sandbox;
  const Words job =
      write_program(sandbox, {.script = "echo process $$; echo $(($1 == 2 ? 0 : 42)) in $1.5 ms",
                              .problem = "build = ['true']\nrun = ['sh', 'app.sh', '{p}']\ncheck = ['true']",
                              .parameters = "p = [1, 2, 3]"});
  const Report report = sandbox.report(job + Words{"--trials", "3"});
  CHECK(status_of(report, 2) == Status::wrong);
  CHECK(status_of(report, 3) == Status::ok);
}

}  // namespace tune::test
