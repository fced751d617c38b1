// ci/publish takes only runs that others can repeat.
#include <fmt/core.h>

#include "base/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {

TEST_CASE(
    "ci/publish refuses a run that does not come from a clean commit, and keeps a search beside its bench") {
  SKIP_UNLESS(has_program("jq"), "it needs jq");
  const Sandbox sandbox;
  sandbox.shell(
      fmt::format("mkdir -p repo/ci repo/build; cd repo; cp {} ci; ln -s {} build/bin; git init -q .\n"
                  "git add ci; git -c user.name=a -c user.email=a@example.org commit -qm first",
                  shell_quote(source_file("ci/publish")), shell_quote(program_folder().string())));
  const auto measure = [&](const std::string& commit, const std::string& size, const std::string& out) {
    const Words search{"--plugin", "vector", "--backend", "cpu", "--trials", "1", "--finals", "1s"};
    REQUIRE(
        sandbox.tune(search + Words{"--set", size, "--out", out}, "export TUNE_COMMIT=" + commit).status ==
        0);
  };
  const std::string head = "$(git -C repo rev-parse HEAD)";
  measure(head, "n=100", "clean");
  measure(head + "-dirty", "n=200", "dirty");
  measure(std::string(40, 'a'), "n=300", "foreign");

  CHECK_CONTAINS(sandbox.shell("! repo/ci/publish clean dirty 2>&1"), "uncommitted changes");
  CHECK_CONTAINS(sandbox.shell("! repo/ci/publish clean foreign 2>&1"), "a commit of this branch");
  CHECK_CONTAINS(sandbox.shell("! repo/ci/publish clean typo 2>&1"), "typo does not exist");
  CHECK(!exists(sandbox.path("repo/results")));

  sandbox.shell("repo/ci/publish clean");
  CHECK_CONTAINS(sandbox.read("repo/results/published/README.md"), "n=100");
  CHECK(exists(sandbox.path("repo/dist/site/index.html")));

  REQUIRE(sandbox.tune({"bench", "clean", "--budget", "2s", "--out", "again"}, "export TUNE_COMMIT=" + head)
              .status == 0);
  sandbox.shell("repo/ci/publish again");
  CHECK_CONTAINS(sandbox.read("repo/results/published/README.md"), "2 runs of 1 problem");
}

}  // namespace tune::test
