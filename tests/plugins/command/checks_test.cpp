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

TEST_CASE("a wrong result in a file that is no declared output does not win") {
  const std::string file = GENERATE("result.jsonl", "{dir}/result");
  const std::string script = GENERATE("echo $1 >$2", "[ $1 = 2 ] || echo 42 >$2");
  const Sandbox sandbox;
  const Words job = write_program(sandbox, {.script = script + "; echo done",
                                            .problem = "run = ['sh', 'app.sh', '{p}', '" + file + "']"});
  const auto result = sandbox.tune(job);
  CHECK(result.status == 2);
  CHECK_CONTAINS(result.err, "they differ in a file: " + file);
}

TEST_CASE("logs and equal files that are no declared outputs stop nothing") {
  const Sandbox sandbox;
  const Words job = write_program(
      sandbox,
      {.script = "echo 42 >result; echo $1 >run.log; echo $1 >a.c; echo $1 $(date) >when; echo done"});
  const Report report = sandbox.report(job);
  CHECK(status_of(report, 1) == Status::ok);
  CHECK(status_of(report, 2) == Status::ok);
}

TEST_CASE("an empty list of outputs says that no file is a result") {
  const Sandbox sandbox;
  const Words job = write_program(sandbox, {.script = "echo $1 >settings; echo done",
                                            .problem = "run = ['sh', 'app.sh', '{p}']\noutputs = []"});
  CHECK(status_of(sandbox.report(job), 2) == Status::ok);
}

TEST_CASE("a printed count does not let a wrong file pass") {
  const auto [writes, message] = GENERATE(table<std::string, std::string>({
      {"echo $((40 + $1)) >result", "result"},
      {"echo $((40 + $1)) >result-$1.txt", "result-2.txt"},
      {"[ $1 = 2 ] || echo 42 >result", "result was not written"},
      {"yes $1 | head -n 5000 >result", "result"},
      {"echo $((40 + $1)) >$2/result", "{dir}/result"},
  }));
  const Sandbox sandbox;
  const Result result =
      sandbox.tune(write_program(sandbox, {.script = writes + "; echo wrote 1000 values",
                                           .problem = "run = ['sh', 'app.sh', '{p}', '{dir}']"}));
  CHECK(result.status == 2);
  CHECK_CONTAINS(result.err, "they differ in a file: " + message);
}

TEST_CASE("settings and scratch files beside a printed result are named as unchecked") {
  const Sandbox sandbox;
  const Result result = sandbox.tune(write_program(
      sandbox, {.script = "echo p=$1 >settings; echo 42 >result-$1; echo $((40 + $1)) | tee $2/step >part; "
                          "cat $2/step part >/dev/null; echo sum 42",
                .problem = "run = ['sh', 'app.sh', '{p}', '{dir}']"}));
  CHECK(result.status == 0);
  CHECK_CONTAINS(result.out, "settings differs only in the values of parameters");
  CHECK_CONTAINS(result.out, "files that the program reads back are not compared");
  CHECK_CONTAINS(result.out, "{dir}/step");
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
