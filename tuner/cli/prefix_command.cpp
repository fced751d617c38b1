// `tune prefix`: prints the installation's folder, which after a pip install is not above the command on
// PATH.
#include "base/process.hpp"
#include "tuner/cli/command_line.hpp"
#include "tuner/cli/commands.hpp"

namespace tune {

int prefix_command(const Arguments& arguments) {
  CommandLine line("tune prefix",
                   "Prints the installation's folder. Its examples and docs are in share/truetune, and "
                   "CMake finds its package there.");
  line.parse(arguments);
  print_result(program_folder().parent_path().string() + '\n');
  return exit_done;
}

}  // namespace tune
