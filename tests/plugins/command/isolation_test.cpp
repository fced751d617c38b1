// Every launch of a program starts from the same files, and the user's own come back whatever happens.
#include <csignal>

#include "base/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/programs.hpp"

namespace tune::test {

TEST_CASE("a launch does not inherit the rest of an output") {
  const std::string output = GENERATE("result.bin", "{dir}/result.bin");
  const Sandbox sandbox;
  const Words job = write_program(
      sandbox,
      {.script = R"(if [ $1 = 1 ]; then printf abcdef; else printf abc; fi | dd of="$2" conv=notrunc)",
       .problem = "run = ['sh', 'app.sh', '{p}', '" + output + "']\noutputs = ['" + output + "']"});
  CHECK(status_of(sandbox.report(job), 2) == Status::wrong);
}

TEST_CASE("a launch does not profit from a cache that an earlier one left") {
  const std::string cache = GENERATE("cache", ".hidden/deep/cache", "{dir}/cache");
  const Sandbox sandbox;
  const Words job = write_program(
      sandbox,
      {.script =
           R"sh(mkdir -p "$(dirname "$2")"; [ -e "$2" ] || echo $((5050 * (2 - $1))) >"$2"; cat "$2"; echo ran >>log)sh",
       .problem = "run = ['sh', 'app.sh', '{p}', '" + cache + "']"});
  const Report report = sandbox.report(job);
  CHECK(status_of(report, 1) == Status::ok);
  CHECK(status_of(report, 2) == Status::wrong);
  CHECK(std::ranges::count(sandbox.read("work/log"), '\n') > 20);
}

TEST_CASE("the run file of another tune in the folder neither ends a run nor is removed") {
  const Sandbox sandbox;
  // The watch cannot tell whose work this is.
  const Words job = write_program(
      sandbox,
      {.script = R"(cat other.jsonl >/dev/null 2>&1; echo '{"record":"header"}' >>other.jsonl; echo 42)",
       .problem = "run = ['sh', 'app.sh', '{p}']"});
  CHECK(status_of(sandbox.report(job + Words{"--trials", "2", "--finals", "1s"}), 2) == Status::ok);
  CHECK(std::ranges::count(sandbox.read("work/other.jsonl"), '\n') > 3);
}

TEST_CASE("a launch that writes into a build's product spoils no other") {
  const std::string product = GENERATE("{dir}/table", "table");
  const Sandbox sandbox;
  const Words job = write_program(
      sandbox,
      {.script = R"([ $1 != 2 ] || printf X | dd of="$2" conv=notrunc; head -c 2 "$2" | od -An -tx1)",
       .problem = "build = ['sh', '-c', 'head -c 17M /dev/zero >\"$0\"', '" + product +
                  "']\nrun = ['sh', 'app.sh', '{p}', '" + product + "']",
       .parameters = "p = [1, 2, 3]"});
  const Report report =
      sandbox.report(job + Words{"--strategy", "exhaustive", "--trials", "3", "--budget", "8s"});
  CHECK(status_of(report, 1) == Status::ok);
  CHECK(status_of(report, 2) == Status::wrong);
  CHECK(status_of(report, 3) == Status::ok);
}

TEST_CASE("no child of an earlier launch is still running") {
  const Sandbox sandbox;
  const Words job = write_program(
      sandbox, {.script = R"sh(for pid in $(cat ../children); do kill -0 $pid && echo survivor; done
setsid sleep 600 & echo $! >../children; echo done)sh"});
  const Report report = sandbox.report(job);
  CHECK(std::ranges::count(report.trials, Status::ok, &Trial::status) == 2);
  CHECK(kill(std::stoi(sandbox.read("children")), 0) != 0);
}

TEST_CASE("a changed input is restored if it is declared, and named if it is not") {
  const Sandbox sandbox;
  Program program{
      .script = "sort -c data 2>/dev/null && echo took 1 || echo took 200; sort -o data data; cat data",
      .problem = "run = ['sh', 'app.sh', '{p}']\ntime = 'took (\\S+)'"};
  sandbox.write("work/data", "b\na\n");
  const Result undeclared = sandbox.tune(write_program(sandbox, program));
  CHECK(undeclared.status == 2);
  CHECK_CONTAINS(undeclared.err, "data has changed during the run");

  sandbox.write("work/data", "b\na\n");
  program.problem += "\ninputs = ['data']";
  CHECK(std::abs(sandbox.report(write_program(sandbox, program)).best->time_ms.value() - 200) < 1e-6);
  CHECK(sandbox.read("work/data") == "b\na\n");
}

TEST_CASE("the user's output file comes back as it was, after a kill too") {
  const int signal = GENERATE(0, SIGTERM, SIGKILL);
  const Sandbox sandbox;
  sandbox.write("work/out.txt", "precious");
  sandbox.write("work/in.txt", "input");
  permissions(sandbox.path("work/out.txt"),
              std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
  // The check waits to be killed while it is shown a corrupted output.
  sandbox.write("work/check.sh", signal == 0 ? "grep -q 1234 out.txt"
                                             : "grep -q 1234 out.txt && exit; touch ../testing; sleep 600");
  const Words job =
      write_program(sandbox, {.script = "echo 1234 >out.txt; echo changed >in.txt",
                              .problem = "run = ['sh', 'app.sh', '{p}']\noutputs = ['out.txt']\ninputs = "
                                         "['in.txt']\ncheck = ['sh', 'check.sh']"});
  const auto process = sandbox.start(job);
  if (signal != 0) {
    REQUIRE(eventually([&] { return exists(sandbox.path("testing")); }));
    kill(std::stoi(sandbox.read(".pid")), signal);
  }
  CHECK((sandbox.finish(*process).status == 0) == (signal == 0));
  const auto is_restored = [&] {
    return sandbox.shell("cd work; ls -A; cat out.txt in.txt || :") ==
           "app.sh\ncheck.sh\nin.txt\njob.toml\nout.txt\npreciousinput";
  };
  CHECK((signal == SIGKILL ? eventually(is_restored) : is_restored()));
  CHECK(sandbox.shell("stat -c %a work/out.txt") == "600\n");
}

TEST_CASE("an output that is cut short is an error, not an answer") {
  const Sandbox sandbox;
  const Words job = write_program(sandbox, {.script = "seq 100000; echo total $1; exit 0"});
  const Result limited = sandbox.tune(job, "ulimit -f 200");
  CHECK(limited.status == 2);
  CHECK_CONTAINS(limited.err, "may be cut short");

  SKIP_UNLESS(output_of({"unshare", "-rm", "mount", "-t", "tmpfs", "none", "/mnt"}),
              "no small disk can be mounted here");
  const std::string said = sandbox.shell(
      "mkdir small; unshare -rm sh -c 'mount -t tmpfs -o size=128k none small && TMPDIR=$PWD/small \"$0\" "
      "--config work/job.toml 2>&1; echo exit $?' " +
      shell_quote((program_folder() / "tune").string()));
  CHECK_CONTAINS(said, "is full");
  CHECK_CONTAINS(said, "exit 2");
}

TEST_CASE("the peak is that of the program's processes together, and not ours") {
  const Sandbox sandbox;
  const Words job = write_program(sandbox, {.script = R"sh(head -c 40M /dev/zero
for i in $(seq $1); do (head -c 30M /dev/zero; sleep 1) | tail -c 30M >/dev/null & done; wait)sh",
                                            .parameters = "p = [0, 3]"});
  const Report report = sandbox.report(job + Words{"--max-memory", "70MiB", "--trials", "2"});
  CHECK(report.trial("p", 0).peak_bytes < 20 << 20);
  CHECK(status_of(report, 3) == Status::out_of_memory);
}

TEST_CASE("a slow start is no timeout where the program prints its own time") {
  const Sandbox sandbox;
  const Words job =
      write_program(sandbox, {.script = "[ $1 = 1 ] || sleep 1.3; echo 7; echo took 0.$((5 - $1))",
                              .problem = "run = ['sh', 'app.sh', '{p}']\ntime = 'took (\\S+)'"});
  const auto process = sandbox.start(job + Words{"--out", "run.jsonl"});
  REQUIRE(eventually([&] { return sandbox.read("run.jsonl").find(R"("p":2)") != std::string::npos; }));
  CHECK_CONTAINS(sandbox.read("run.jsonl"), R"("p":2},"status":"ok")");
}

TEST_CASE("the next run restores the files of one that was killed with its guard") {
  const Sandbox sandbox;
  sandbox.write("work/out.txt", "precious");
  sandbox.write("work/in.txt", "input");
  const Words job = write_program(
      sandbox,
      {.script = "echo 7 >out.txt; echo junk >in.txt; [ -e ../started ] || { touch ../started; sleep 600; }",
       .problem = "run = ['sh', 'app.sh', '{p}']\noutputs = ['out.txt']\ninputs = ['in.txt']"});
  const auto process = sandbox.start(job);
  REQUIRE(eventually([&] { return exists(sandbox.path("started")); }));
  sandbox.shell(R"sh(tree() { echo $1; for child in $(cat /proc/$1/task/*/children); do tree $child; done; }
all=$(tree $(cat .pid)); kill -STOP $all; kill -KILL $all)sh");
  CHECK(sandbox.finish(*process).status != 0);
  sandbox.write("work/in.txt", "a later edit");
  const Result next = sandbox.tune(job + Words{"--budget", "1s"});
  CHECK(sandbox.shell("cd work; ls -A; cat out.txt in.txt") ==
        "app.sh\nin.txt\njob.toml\nout.txt\npreciousinput");
  const std::string copy(trim(sandbox.shell("cd ../state/recovered; grep -l 'a later edit' *")));
  CHECK_CONTAINS(next.out + next.err, copy);
}

TEST_CASE("a launch finds no marker and no folder that an earlier one created") {
  const std::string script =
      GENERATE("[ -e done ] && echo took 1 || { echo took 100; touch done; }",
               "[ -e done ] && echo took 1 || { echo took 100; date >done; }",
               "mkdir res || exit; echo took 100", "mkdir res || exit; date >res/log; echo took 100");
  INFO(script);
  const Sandbox sandbox;
  Program program = timed_program("42", 0);
  program.script = "echo 42; " + script;
  const Report report = sandbox.report(write_program(sandbox, program) + Words{"--budget", "2s"});
  CHECK(std::abs(report.best->time_ms.value() - 100) < 1e-6);
  CHECK(sandbox.shell("ls -A work") == "app.sh\njob.toml\n");
}

TEST_CASE("a launch that appends to a file and reads it back is named") {
  const Sandbox sandbox;
  sandbox.write("work/history", "old\n");
  const Result result =
      sandbox.tune(write_program(sandbox, {.script = "echo 42 >>history; tail -1 history"}));
  CHECK_CONTAINS(result.err, "history has changed during the run");
}

TEST_CASE("an input that is a symbolic link stays one, and a note says where its changes are") {
  const std::string change = GENERATE("echo 2 >in.txt", "sed -i s/1/2/ in.txt");
  const Sandbox sandbox;
  sandbox.write("work/data/real", "1\n");
  sandbox.shell("ln -s data/real work/in.txt");
  const Words job = write_program(sandbox, {.script = "cat in.txt; " + change,
                                            .problem = "run = ['sh', 'app.sh', '{p}']\ninputs = ['in.txt']"});
  const Report report = sandbox.report(job + Words{"--trials", "2", "--finals", "1s"});
  CHECK(status_of(report, 2) == Status::ok);
  CHECK(sandbox.shell("cd work; readlink in.txt; cat in.txt") == "data/real\n1\n");
  CHECK_CONTAINS(join(report.notes, "\n"), "what it held is in ");
}

TEST_CASE("a launch of Python finds its modules compiled, and never another configuration's") {
  SKIP_UNLESS(has_program("python3"), "there is no python3");
  const Sandbox sandbox;
  sandbox.write("work/main.py", R"(import importlib.util, os
is_warm = os.path.exists(importlib.util.cache_from_source(os.path.abspath('made.py')))
import made
print(made.value, 'took', 1 if is_warm else 100))");
  const Words job = write_program(
      sandbox,
      {.script = "echo value = $(($1 == 2)) >made.py",
       .problem =
           "build = ['sh', 'app.sh', '{p}']\nrun = ['python3', '-S', 'main.py']\ntime = 'took (\\S+)'"});
  const Report report = sandbox.report(job + Words{"--budget", "8s"});
  CHECK(std::abs(report.trial("p", 1).time_ms.value() - 1) < 1e-6);
  CHECK(status_of(report, 2) == Status::wrong);
  CHECK(!exists(sandbox.path("work/__pycache__")));
}

}  // namespace tune::test
