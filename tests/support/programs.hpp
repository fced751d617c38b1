// Small shell programs for the command plugin, in a sandbox's folder `work`.
#pragma once

#include "tests/support/sandbox.hpp"

namespace tune::test {

struct Program {
  std::string script;  // app.sh
  std::string problem = "run = ['sh', 'app.sh', '{p}']";
  std::string parameters = "p = [1, 2]";
  std::string folder = "work";
};

// Writes app.sh and job.toml, and returns the flags that tune them.
inline Words write_program(const Sandbox& sandbox, const Program& program) {
  sandbox.write(program.folder + "/app.sh", program.script);
  sandbox.write(program.folder + "/job.toml", "plugin = 'command'\n[problem]\n" + program.problem +
                                                  "\n[parameters]\n" + program.parameters);
  return {"--config", program.folder + "/job.toml"};
}

// It prints its own time, so no test depends on the machine's speed.
inline Program timed_program(const std::string& answer, int time_ms) {
  return {.script = "echo " + answer + "; echo took " + std::to_string(time_ms),
          .problem = "run = ['sh', 'app.sh', '{p}']\ntime = 'took (\\S+)'",
          .parameters = "p = [1]"};
}

inline Status status_of(const Report& report, const Value& p) {
  return report.trial("p", p).status;
}

}  // namespace tune::test
