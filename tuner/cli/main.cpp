// tune: picks the command, and turns exceptions into messages and exit statuses.
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "harness/client/interrupt.hpp"
#include "tuner/cli/benchmark_variables.hpp"
#include "tuner/cli/command_line.hpp"
#include "tuner/cli/commands.hpp"

namespace tune {
namespace {

struct Command {
  const char* name;
  const char* summary;
  int (*run)(const Arguments&);
};

constexpr std::array commands{
    Command{"list", "plugins, their settings and parameters, and devices", list_command},
    Command{"new", "write a plugin project, or a description of a CUDA file", new_command},
    Command{"build", "compile one configuration, with or without a GPU", build_command},
    Command{"check", "judge a PyTorch module against the one that it replaces", check_command},
    Command{"run", "do a plugin's job once, with a run's winner or the default", run_command},
    Command{"bench", "check and time recorded winners with today's binary", bench_command},
    Command{"suite", "time the benchmarks of a Google Benchmark program", suite_command},
    Command{"explain", "why a run's winner is as fast as it is", explain_command},
    Command{"replay", "search a recorded space", replay_command},
    Command{"compare", "judge new runs against a baseline", compare_command},
    Command{"baseline", "accept runs as the baseline", baseline_command},
    Command{"matrix", "run problems on machines, compare and report", matrix_command},
    Command{"report", "tables, a page with charts, or a site", report_command},
    Command{"export", "winners as a header, macros or flags, or runs in other tools' formats",
            export_command},
    Command{"import", "make run files of other tools' results", import_command},
    Command{"prefix", "print the installation's folder, which has the examples and docs", prefix_command},
};

int dispatch(const Arguments& arguments) {
  if (arguments.empty() || arguments.front().starts_with('-')) {
    std::vector<std::vector<std::string>> rows;
    rows.reserve(commands.size());
    for (const Command& command : commands)
      rows.push_back({std::string("tune ") + command.name, command.summary});
    return search_command(arguments, "Other commands:\n" + align_columns(rows, "  "));
  }
  const auto* command = std::ranges::find(commands, arguments.front(), &Command::name);
  if (command == commands.end()) {
    throw InputError("{}; to search, write tune --plugin NAME",
                     unknown_name("command", arguments.front(), names_in(commands)));
  }
  return command->run({arguments.begin() + 1, arguments.end()});
}

// A message may span lines, but users' text in it must not drive the terminal.
void complain(std::string_view message) {
  std::string text = "tune: ";
  for (std::size_t start = 0, end = 0; start <= message.size(); start = end + 1) {
    end = std::min(message.find('\n', start), message.size());
    text += printable(message.substr(start, end - start)) + '\n';
  }
  write_all(STDERR_FILENO, text);
}

}  // namespace
}  // namespace tune

int main(int argc, char** argv) {
  tune::restore_benchmark_variables();
  try {
    tune::catch_signals();
    return tune::dispatch({argv + 1, argv + argc});
  } catch (const tune::Answered&) {
    return tune::exit_done;
  } catch (const tune::Interrupted&) {
    tune::complain("interrupted");
    return tune::exit_interrupted;
  } catch (const std::exception& error) {
    tune::complain(error.what());
    return tune::exit_bad_input;
  }
}
