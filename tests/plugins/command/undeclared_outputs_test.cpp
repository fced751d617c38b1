// The files that a program writes although its config lists no outputs.
#include "plugins/command/changed_settings.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/programs.hpp"

namespace tune::test {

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
      {"{ date; seq $((10 / $1)); } >result", "result, line 7"},
      {"echo 0 $1 2 $1 0 $1 >labels", "labels"},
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
      sandbox,
      {.script =
           "echo p=$1 >settings; echo 42 >result-$1; date +%N >when; echo $((40 + $1)) | tee $2/step >part; "
           "cat $2/step part >/dev/null; echo sum 42",
       .problem = "run = ['sh', 'app.sh', '{p}', '{dir}']"}));
  CHECK(result.status == 0);
  CHECK_CONTAINS(result.out, "settings differs only in the values of parameters");
  CHECK_CONTAINS(result.out, "files that the program reads back are not compared");
  CHECK_CONTAINS(result.out, "{dir}/step");
  CHECK_CONTAINS(result.out, "files that differ between launches of the default are not compared: when");
}

TEST_CASE("a test of the build does not let a wrong file pass") {
  const Sandbox sandbox;
  const Words job = write_program(sandbox, {.script = "seq $((10 / $1)) >result; echo done",
                                            .problem = "run = ['sh', 'app.sh', '{p}']\ntest = ['true']"});
  const Result result = sandbox.tune(job);
  CHECK(result.status == 2);
  CHECK_CONTAINS(result.err, "they differ in a file: result");
}

TEST_CASE("a run ends if its only result is a file that varies") {
  const std::string writes = GENERATE("echo $1 $(date +%N) >result", "echo $1 >result-$(date +%N)");
  const Sandbox sandbox;
  const Result result = sandbox.tune(write_program(sandbox, {.script = writes + "; echo done"}));
  CHECK(result.status == 2);
  CHECK_CONTAINS(result.err, "so no result could be checked");
}

TEST_CASE("files of times, and files named after a parameter, stop nothing") {
  const std::string writes = GENERATE("true", "echo $1 $(date +%N) >>times.csv", "seq 9 >out_t$1.txt",
                                      "seq 8 >out-$1-1; seq 9 >out-$1-2");
  const Sandbox sandbox;
  const Report report = sandbox.report(
      write_program(sandbox, {.script = writes + "; echo took $((5 * $1)) | tee timing.txt; echo done",
                              .problem = "run = ['sh', 'app.sh', '{p}']\ntime = 'took (\\S+)'"}));
  CHECK(status_of(report, 2) == Status::ok);
}

TEST_CASE("a record of settings differs only where a default value became the new one") {
  const auto places = [](const char* now, const char* by_default) {
    return command::count_changed_settings(now, by_default, {{"8", "16"}, {"-O2", "-O3 -g"}}).value_or(-1);
  };
  CHECK(places("same", "same") == 0);
  CHECK(places("tile: 16, of 8; -O3 -g", "tile:  8, of 8; -O2") == 2);
  CHECK(places("out_t16.txt", "out_t8.txt") == 1);
  CHECK(places("tile 8", "tile 16") == -1);
  CHECK(places("160", "80") == -1);
  CHECK(places("0.16", "0.8") == -1);
  CHECK(places("16.5", "8.5") == -1);
  CHECK(places("16 -5", "8 5") == -1);
  CHECK(places("16 16 16", "8 8 8") == -1);
  CHECK(places("16", "8 8") == -1);
}

}  // namespace tune::test
