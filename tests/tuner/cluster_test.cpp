// tune matrix through a real Slurm and a real sshd, which the tests start on loopback.
#include <netinet/in.h>
#include <sys/socket.h>

#include "results/store/run_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/tuner/nights.hpp"

namespace tune::test {
namespace {

// Holds the port, and lets nobody connect to it. Port 0 picks a free one.
std::pair<Descriptor, int> hold_port(int port) {
  Descriptor holder(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  const bool held = bind(holder.get(), generic, size) == 0 && getsockname(holder.get(), generic, &size) == 0;
  return {std::move(holder), held ? ntohs(address.sin_port) : 0};
}

class Service {
 public:
  explicit Service(const char* kind) {
    // The daemons' files cannot be quoted, so this folder has a plain name.
    REQUIRE(create_directory(scratch_.path()));
    int port = 0;
    while (port == 0 || hold_port(port + 1).second == 0) port = hold_port(0).second;
    process_ = std::make_unique<Process>(
        Words{"sh", "-c", R"(exec "$0" "$@" >"$2/log" 2>&1)", source_file("tests/support/services"), kind,
              folder_, std::to_string(port)},
        std::map<int, int>());
    const bool ready = eventually([&] { return std::filesystem::exists(folder_ + "/ready"); });
    INFO(read_file(folder_ + "/log", 1 << 24));
    REQUIRE(ready);
  }

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] std::string slurm() const { return "export SLURM_CONF=" + folder_ + "/slurm.conf"; }

 private:
  ScratchFolder scratch_;
  std::string folder_ = scratch_.path();
  std::unique_ptr<Process> process_;
};

// Its cell says that it has begun, and then waits for the file `go`.
std::string held_machine(const Sandbox& sandbox, const std::string& name) {
  const std::string line =
      fmt::format("cd {}; echo $SLURM_JOB_ID >>{}.began; until [ -e go ]; do sleep 0.1; done",
                  shell_quote(sandbox.path("").string()), name);
  return fmt::format("[machines.{}]\nexecutor = 'slurm'\nsetup = [{}]\n", name, dump_line(line));
}

}  // namespace

TEST_CASE("Slurm runs cells as an array; a refused or stuck machine costs only its own", "[cluster]") {
  SKIP_UNLESS(has_program("/usr/sbin/slurmctld"), "Slurm is not installed; see ci/setup");
  const Service cluster("slurm");
  const Sandbox sandbox;
  sandbox.write("m.toml", "out = 'n'\n[tags]\nnote = " + dump_line(hostile) + "\n" +
                              delay_problem("d", "sweep = { microseconds = [100, 200] }") + R"(
[machines.good]
sbatch = { account = "lab", constraint = "fast", time = "5:00", exclusive = true }
setup = ['export TUNE_TASK=$SLURM_JOB_ACCOUNT-$SLURM_ARRAY_TASK_ID', 'echo "task $TUNE_TASK"']
[machines.refused]
sbatch = ["--gres=gpu:1"]
[machines.stuck]
sbatch = { partition = "closed" }
wait = "2s"
)");
  const Result result = sandbox.tune({"matrix", "m.toml", "--night", "x"}, cluster.slurm());
  INFO(result.err);
  CHECK(result.status == 1);
  for (const char* part : {"4 cells failed", "sbatch refused it", "(gres)", "given up after"})
    CHECK_CONTAINS(result.out, part);
  REQUIRE(runs_in(sandbox, "n") == 2);
  CHECK(read_history({sandbox.path("n")}).entries[0].run.header.tags.at("note") == hostile);
  CHECK(sandbox.shell("cat n/x/logs/*good*.log | grep ^task | sort") == "task lab-0\ntask lab-1\n");
  CHECK(sandbox.shell(cluster.slurm() + "; squeue --noheader --states=pending").empty());
}

TEST_CASE("a cancelled or preempted Slurm cell is reported, and a second call makes it up", "[cluster]") {
  SKIP_UNLESS(has_program("/usr/sbin/slurmctld"), "Slurm is not installed; see ci/setup");
  const bool preempt = GENERATE(false, true);
  const Service cluster("slurm");
  const Sandbox sandbox;
  sandbox.write("m.toml",
                "out = 'n'\n" + delay_problem("d") + held_machine(sandbox, "held") + "[machines.here]\n");
  const auto matrix = sandbox.start({"matrix", "m.toml", "--night", "x"}, cluster.slurm());
  REQUIRE(eventually([&] { return !sandbox.read("held.began").empty(); }));
  sandbox.shell(cluster.slurm() +
                (preempt ? "; sbatch --partition urgent --wrap true" : "; scancel $(cat held.began)"));
  const Result result = sandbox.finish(*matrix);
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.out, preempt ? "ended as PREEMPTED" : "ended as CANCELLED");
  CHECK(runs_in(sandbox, "n") == 1);
  sandbox.write("go", "");
  CHECK(sandbox.tune({"matrix", "m.toml", "--night", "x"}, cluster.slurm()).status == 0);
  CHECK(runs_in(sandbox, "n") == 2);
}

TEST_CASE("a second call takes over the Slurm job of one that was killed", "[cluster]") {
  SKIP_UNLESS(has_program("/usr/sbin/slurmctld"), "Slurm is not installed; see ci/setup");
  const Service cluster("slurm");
  const Sandbox sandbox;
  sandbox.write("m.toml", "out = 'n'\n" + delay_problem("d") + held_machine(sandbox, "held"));
  const auto matrix = sandbox.start({"matrix", "m.toml", "--night", "x"}, cluster.slurm());
  REQUIRE(eventually([&] { return !sandbox.read("held.began").empty(); }));
  matrix->kill();
  sandbox.write("go", "");
  CHECK(sandbox.tune({"matrix", "m.toml", "--night", "x"}, cluster.slurm()).status == 0);
  CHECK(std::ranges::count(sandbox.read("held.began"), '\n') == 1);
}

TEST_CASE("SSH carries winners there and runs back, maps paths, and survives an unreachable host",
          "[cluster]") {
  SKIP_UNLESS(has_program("/usr/sbin/sshd"), "sshd is not installed; see ci/setup");
  const Service server("sshd");
  const Sandbox sandbox;
  const auto [holder, dead_port] = hold_port(0);
  sandbox.write("far/in.txt", "input");
  const std::string machine = fmt::format(
      "out = 'n'\nbaseline = 'base'\nmode = 'bench'\nthreshold = '90%'\n[tags]\nnote = "
      "{}\n[problems.d]\nplugin = {}\nsearch = {{ backend = 'cpu' }}\n"
      "problem = {{ input = 'near/in.txt', twins = 1, microseconds = 2000 }}\n[machines.there]\nhost = "
      "'there'\nssh = ['-F', '{}/ssh_config']\n"
      "tune = {}\nsetup = ['test -n \"$SSH_CONNECTION\"', 'echo chatter']\npaths = {{ near = {} }}\n",
      dump_line(hostile), dump_line(test_plugin("delay")), server.folder(),
      dump_line(program_folder() / "tune"), dump_line(sandbox.path("far")));
  sandbox.write(
      "m.toml",
      machine +
          fmt::format("[machines.dead]\nhost = '127.0.0.1'\nssh = ['-F', 'none', '-p', '{}']\n", dead_port));
  const Result result = sandbox.tune({"matrix", "m.toml", "--night", "one"});
  CHECK(result.status == 1);
  for (const char* part : {"1 cell failed", "unreachable", "Connection refused"})
    CHECK_CONTAINS(result.out, part);
  REQUIRE(sandbox.tune({"baseline", "accept", "n/one", "--to", "base"}).status == 0);

  sandbox.write("m.toml", machine);
  CHECK(sandbox.tune({"matrix", "m.toml", "--night", "two"}).status == 0);
  const Header header = read_history({sandbox.path("n/two")}).entries.at(0).run.header;
  CHECK((header.kind == RunKind::bench && header.tags.at("note") == hostile));
  CHECK(header.problem.at("input") == Value(sandbox.path("far/in.txt").string()));
}

}  // namespace tune::test
