// Nothing private leaves, and nothing that was received runs.
#include <fmt/core.h>

#include "base/secrets.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "results/store/run_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/invented.hpp"
#include "tests/support/programs.hpp"

namespace tune::test {
namespace {

constexpr const char* as_another_user = R"(export TUNE_STATE_DIR="$PWD/another")";

// Writes everything that is made to be shared into the folder `shared`.
void publish(const Sandbox& sandbox, const std::string& runs, const std::string& shell = ":") {
  for (const Words& arguments :
       std::vector<Words>{{"baseline", "accept", runs, "--to", "shared/baseline"},
                          {"report", runs, "--out", "shared/page.html"},
                          {"export", runs, "--format", "t4", "--out", "shared/t4.json"},
                          {"export", runs, "--format", "benchmark", "--out", "shared/benchmark.json"}})
    REQUIRE(sandbox.tune(arguments, shell).status == 0);
  sandbox.tune(
      {"compare", sandbox.path(runs), sandbox.path("shared/baseline"), "--out", "shared/verdict.json"},
      shell);
}

}  // namespace

TEST_CASE("what could be a secret is masked, and ordinary text is not") {
  Secrets secrets;
  secrets.add_variable("X", "Zq81-invented-value");
  secrets.add_variable("DB_PASSWORD", "pw12");
  secrets.add_variable("DATA", "/usr/share");
  secrets.add_argument("--key=k9A7invented");
  secrets.add_argument("benchmark.cpp");
  CHECK(secrets.mask("bad Zq81-invented-value, pw12 and k9A7invented") == "bad ***, *** and ***");
  CHECK(secrets.mask("got 'x Zq81-inven', expected 'nted-value y'") == "got 'x ***', expected '*** y'");
  CHECK(secrets.mask("ftp://me:pw@example.invalid/a?access_token=abcd&n=1") ==
        "ftp://***@example.invalid/a?access_token=***&n=1");
  const std::string plain = "benchmark.cpp:3: error: /usr/share has no max_tokens=4096";
  CHECK(secrets.mask(plain) == plain);
}

TEST_CASE("secrets stay in the config file and the private log") {
  const Sandbox sandbox;
  const Words job = write_program(
      sandbox,
      {.script =
           R"(case $1 in 1) echo 7 ;; 2) echo "$CODE $INHERITED" ;; 3) echo "denied: $* $CODE $INHERITED" >&2; exit 1 ;; esac)",
       .problem = "run = ['sh', 'app.sh', '{p}', '--id=INVENTED-argument', "
                  "'https://me:INVENTED-url@example.invalid/', '{token}']\n"
                  "env = { CODE = 'INVENTED-variable' }\ntoken = 'INVENTED-setting'",
       .parameters = "p = [1, 2, 3]"});
  const Result result =
      sandbox.tune(job + Words{"--out", "runs/a.jsonl"}, "export INHERITED=INVENTED-inherited");
  publish(sandbox, "runs");
  sandbox.write("m.toml", "out = 'shared/nights'\n[problems.a]\nconfig = 'work/job.toml'\n");
  CHECK(sandbox.tune({"matrix", "m.toml"}).status == 0);
  const std::string plan = sandbox.tune({"matrix", "m.toml", "--dry-run"}).out;
  CHECK((result.out + result.err + plan + sandbox.shell("grep -r INVENTED runs shared || :"))
            .find("INVENTED") == std::string::npos);

  const std::string reason =
      read_run(sandbox.path("runs/a.jsonl")).trials.find({"external", "command", {{"p", 3}}})->reason;
  const std::size_t start = reason.find(" is in ") + 7;
  const std::string log = shell_quote(reason.substr(start, reason.find(')', start) - start));
  CHECK_CONTAINS(sandbox.shell("stat -c %a " + log + "; cat " + log),
                 "600\ndenied: 3 --id=INVENTED-argument");
  CHECK(sandbox.tune({"bench", "shared/baseline", "--budget", "1s"}, as_another_user).status == 0);
}

TEST_CASE("what is shared holds no host, user or home folder, and still benches") {
  const Sandbox sandbox;
  const std::string home = R"(export HOME="$PWD/home/jdoe" USER=jdoe)";
  const Words job = write_program(
      sandbox,
      {.script = R"([ $1 = 1 ] || { echo "cannot open $PWD/table" >&2; exit 1; }; echo 7; echo took 5)",
       .problem = "run = ['sh', 'app.sh', '{p}', '{library}']\ntime = 'took (\\S+)'",
       .parameters = "p = [1, 2]\nlibrary = ['" + sandbox.path("home/jdoe/lib.so").string() + "']",
       .folder = "home/jdoe/project"});
  REQUIRE(
      sandbox.tune(job + Words{"--out", "runs", "--budget", "1s", "--machine", host_name()}, home).status ==
      0);
  publish(sandbox, "runs", home);
  CHECK(sandbox.shell("grep -rlwF -e jdoe -e " + shell_quote(host_name()) + " shared || :").empty());
  CHECK_CONTAINS(sandbox.refusal({"export", "runs", "--format", "header"}), "--redact=false");
  CHECK_CONTAINS(sandbox.tune({"bench", "shared/baseline", "--compare", "--budget", "1s"}, home).out,
                 "Passed: 1 same");
  CHECK_CONTAINS(sandbox.tune({"export", "runs", "--format", "benchmark", "--redact=false"}).out,
                 host_name());
}

TEST_CASE("a redacted baseline keeps no original beside it, and notices another host") {
  const Sandbox sandbox;
  for (const int day : {1, 2, 3}) {
    Run run = invent({.day = day});
    run.header.host = day < 3 ? "node-seven" : "node-eight";
    store(sandbox, fmt::format("{}.jsonl", day), run);
  }
  sandbox.tune({"baseline", "accept", "2.jsonl", "--to", "base", "--redact=false"});
  sandbox.tune({"baseline", "accept", "3.jsonl", "--to", "base", "--redact=false"});
  sandbox.tune({"baseline", "accept", "1.jsonl", "--to", "base"});
  CHECK(sandbox.shell("grep -rl node- base || :").empty());
  CHECK(read_history({sandbox.path("base/.replaced")}).entries.size() == 2);
  CHECK(sandbox.tune({"compare", "base", "2.jsonl"}).out.find("host") == std::string::npos);
  CHECK_CONTAINS(sandbox.tune({"compare", "base", "3.jsonl"}).out, "changed: host");
}

TEST_CASE("a run file starts no program on its own authority") {
  const Sandbox sandbox;
  const Words job =
      write_program(sandbox, {.script = "touch ../started; echo 7",
                              .problem = "run = ['sh', 'app.sh', '{p}', '{mode}']\nmode = 'plain'"});
  sandbox.report(job + Words{"--out", "a.jsonl", "--budget", "1s", "--set", "mode=other"});
  CHECK(sandbox.tune({"explain", "a.jsonl"}).status == 0);
  std::filesystem::remove(sandbox.path("started"));

  CHECK_CONTAINS(sandbox.tune({"explain", "a.jsonl"}, as_another_user).err, "name the file with --config");
  CHECK_CONTAINS(sandbox.tune({"bench", "a.jsonl"}, as_another_user).err, "add --set mode=other");
  CHECK(sandbox
            .tune({"bench", "../a.jsonl", "--set", "mode=other"},
                  std::string(as_another_user) + "; mkdir elsewhere; cd elsewhere")
            .status == 2);
  Run forged = read_run(sandbox.path("a.jsonl"));
  forged.header.config.reset();
  forged.header.id = "forged";
  forged.header.problem = {{"run", R"(["touch", "started"])"}};
  forged.header.changed_settings = {"run"};
  store(sandbox, "forged.jsonl", forged);
  for (const char* command : {"explain", "bench"})
    CHECK_CONTAINS(sandbox.tune({command, "forged.jsonl"}).err, "starts nothing by itself");
  CHECK(!exists(sandbox.path("started")));

  CHECK(sandbox.tune(Words{"explain", "a.jsonl", "--set", "mode=other"} + job, as_another_user).status == 0);
  CHECK(exists(sandbox.path("started")));
}

TEST_CASE("a run file loads no library on its own authority") {
  const Sandbox sandbox;
  sandbox.report({"--plugin", test_plugin("delay"), "--backend", "cpu", "--trials", "1", "--out", "a.jsonl"});
  for (const Words& arguments : std::vector<Words>{
           {"explain", "a.jsonl"}, {"bench", "a.jsonl"}, {"run", "--from", "a.jsonl", "--output", "out"}})
    CHECK_CONTAINS(sandbox.tune(arguments, as_another_user).err, "name the file with --plugin");
  sandbox.write("test-plugins/delay.so", read_file(test_plugin("delay"), 1 << 28));
  CHECK(sandbox.tune({"bench", "a.jsonl", "--budget", "1s"}, as_another_user).status == 0);
}

TEST_CASE("a secret is masked even if it is short or looks like a word") {
  Secrets secrets;
  secrets.add_variable("PIN", "abc123");
  for (const char* argument :
       {"correcthorse", "hunter2.Pass", "horse", "{done}", "./login -p staple && echo done"})
    secrets.add_argument(argument);
  CHECK(secrets.mask("abc123 correcthorse hunter2.Pass horse staple") == "*** *** *** *** ***");
  CHECK(secrets.mask("./login is done with horsepower") == "./login is done with horsepower");
  for (const char* label : {"fast", "ConjugateGradient", "1024x1024x1024", "resnet50_v1_5"})
    CHECK(!may_hold_secret("mode", label));
}

TEST_CASE("a setting of the user's own that may hold a secret is published as a digest") {
  const Sandbox sandbox;
  Program program = timed_program("7", 5);
  program.problem +=
      "\nenv = { ALL = '{conn} {key} {hook} {login} {mode}' }\nconn = 'host=db password=INVENTED1'\n"
      "key = 'INVENTED'\nhook = 'https://example.invalid/INVENTED'\nlogin = 'gh-INVENTED0a1b2c'\nmode = "
      "'fast'";
  sandbox.report(write_program(sandbox, program) + Words{"--out", "runs", "--budget", "1s"});
  publish(sandbox, "runs");
  CHECK(sandbox.shell("grep -rl INVENTED runs shared || :; find shared -name '*INVENTED*'").empty());
  CHECK_CONTAINS(sandbox.read("shared/page.html"), "mode=fast");
  CHECK_CONTAINS(
      sandbox.tune({"bench", "shared/baseline", "--compare", "--budget", "1s"}, as_another_user).out,
      "Passed: 1 same");
}

TEST_CASE("a night's reports hold nothing of a set-up line") {
  const Sandbox sandbox;
  write_program(sandbox, timed_program("7", 5));
  sandbox.write("m.toml",
                "out = 'n'\n[problems.a]\nconfig = 'work/job.toml'\n"
                "[machines.fails]\nsetup = ['true', './login.sh --token INVENTED-1']\n"
                "[machines.leaves]\nsetup = ['echo denied INVENTED-2; exit 1']\n");
  CHECK(sandbox.tune({"matrix", "m.toml", "--night", "x"}).status == 1);
  CHECK_CONTAINS(sandbox.read("n/x/report.md"), "set-up line 2 failed");
  CHECK(sandbox.shell("grep -l INVENTED n/x/*.* || :").empty());
}

TEST_CASE("outside of git, a config file that came with a run file is not started") {
  const Sandbox sandbox;
  Program program = timed_program("7; touch ../../started", 5);
  program.folder = "downloads/x";
  const Words job = write_program(sandbox, program);
  sandbox.report(job + Words{"--out", "downloads/x/a.jsonl", "--budget", "1s"});
  sandbox.shell("rm started; cp downloads/x/a.jsonl .");
  const std::string other = as_another_user;
  const Words bench{"bench", "downloads/x/a.jsonl", "--budget", "1s"};
  CHECK_CONTAINS(sandbox.tune(bench, other).err, "name the file with --config");
  CHECK(sandbox.tune({"bench", "a.jsonl"}, other + R"(; export HOME="$PWD")").status == 2);
  CHECK(!exists(sandbox.path("started")));
  CHECK(sandbox.tune(bench + job, other).status == 0);
  CHECK(sandbox.tune({"bench", "a.jsonl", "--budget", "1s"}, other + "; cd downloads/x").status == 0);
  CHECK(sandbox.tune(bench).status == 0);
}

TEST_CASE("a bench gives each run its own of the values that --set allows") {
  const Sandbox sandbox;
  Program program = timed_program("$MODE", 5);
  program.problem += "\nenv = { MODE = '{mode}' }\nmode = 'plain'";
  const Words job = write_program(sandbox, program) + Words{"--out", "runs", "--budget", "1s"};
  REQUIRE(sandbox.tune(job + Words{"--sweep", "mode=plain,a,b"}).status == 0);
  const Words bench{"bench", "runs", "--compare", "--budget", "1s", "--set", "mode=a"};
  CHECK_CONTAINS(sandbox.tune(bench, as_another_user).err, "add --set mode=b");
  CHECK_CONTAINS(sandbox.tune(bench + Words{"--set", "mode=b"}, as_another_user).out, "Passed: 3 same");
}

}  // namespace tune::test
