// Puts every configuration of each plugin through Truetune's gate. A failure prints the configuration and the
// reason.
#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <string>
#include <vector>

namespace {

// The exit status of tune --verify, or -1 if it did not run to an end.
int verify(const std::string& plugin, const std::string& setting) {
  std::vector<std::string> words{TUNE_PROGRAM, "--verify", "--plugin", plugin,
                                 "--set",      setting,    "--out",    "gate-runs"};
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_t process = 0;
  int status = 0;
  if (posix_spawn(&process, arguments.front(), nullptr, nullptr, arguments.data(), environ) != 0) return -1;
  if (waitpid(process, &status, 0) != process || !WIFEXITED(status)) return -1;
  return WEXITSTATUS(status);
}

}  // namespace

TEST_CASE("every configuration of starter passes the gate") {
  REQUIRE(verify(MAIN_PLUGIN, "n=100000") == 0);
}

TEST_CASE("every configuration of starter_norm passes the gate") {
  REQUIRE(verify(NORM_PLUGIN, "n=100") == 0);
}
