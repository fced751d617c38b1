// `tune matrix`: runs problems on machines, compares with a baseline and writes the report.
#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "harness/client/plugins.hpp"
#include "tuner/cli/commands.hpp"
#include "tuner/cli/config_file.hpp"
#include "tuner/cli/matrix_file.hpp"
#include "tuner/cli/run_arguments.hpp"
#include "tuner/engine/provenance.hpp"
#include "tuner/matrix/night.hpp"

namespace tune {
namespace {

std::string plan_text(const std::vector<Task>& tasks, const std::filesystem::path& night, bool verbose) {
  static constexpr std::array executors{"local", "slurm", "ssh"};
  std::vector<Words> rows{{"cell", "machine", "executor", "to do", "arguments"}};
  std::string scripts;
  for (const Task& task : tasks) {
    const MatrixCell& cell = *task.cell;
    Words quoted;
    std::ranges::transform(cell.arguments, std::back_inserter(quoted), shell_quote);
    std::error_code unreadable;
    const bool done = exists(run_file_of(night, task), unreadable);
    rows.push_back({cell.name, cell.machine->name, executors.at(static_cast<std::size_t>(cell.machine->via)),
                    done                                  ? "done"
                    : task.reuse && !task.winners.empty() ? "bench"
                                                          : "tune",
                    join(quoted, " ")});
    if (verbose)
      scripts += "\n# " + printable(task.label()) + '\n' + task_script(task, {night.filename(), {}}, false);
  }
  return align_columns(rows) +
         printable(fmt::format("{}, in {}", counted(tasks.size(), "cell"), night.string())) + '\n' + scripts;
}

}  // namespace

int matrix_command(const Arguments& arguments) {
  std::string file;
  std::string out;
  std::string baseline;
  Stamp stamp{utc_now().substr(0, 10), user_commit()};
  bool dry_run = false;
  bool json = false;
  bool verbose = false;
  CommandLine line("tune matrix",
                   "Runs problems on machines, compares with a baseline and writes a report. A second call "
                   "does what is missing.");
  line.add_positional("FILE.toml", "The matrix", file, true);
  line.add_text("--night", "NAME", "The night's folder (today's date, in UTC)", stamp.night);
  line.add_text("--out", "DIR", "Where the nights are kept", out);
  line.add_text("--baseline", "DIR", "What to compare with", baseline);
  line.add_switch("--dry-run", "List the cells, and run nothing", dry_run);
  line.add_switch("--verbose", "With --dry-run, show each cell's script", verbose);
  line.add_switch("--json", "Print the comparison as JSON", json);
  line.parse(arguments);
  if (stamp.night.empty() || stamp.night.starts_with('.') || stamp.night.find('/') != std::string::npos)
    throw InputError("--night: '{}' is not the name of a visible folder", stamp.night);

  Matrix matrix = parse_matrix(read_file(file, max_config_bytes), file);
  if (!out.empty()) matrix.out = out;
  if (!baseline.empty()) matrix.baseline = baseline;
  const Hardware here = probe_machine(matrix.machines.empty() ||
                                      std::ranges::count(matrix.machines, Via::local, &Machine::via) > 0);
  add_local_machines(matrix, here);
  const std::vector<MatrixCell> cells = cells_of(matrix);

  // The file may name a baseline that the first night is to give; a flag must name one that is there.
  std::error_code unreadable;
  const bool has_baseline = !baseline.empty() || exists(matrix.baseline, unreadable);
  if (!has_baseline && !matrix.baseline.empty()) {
    remark(
        fmt::format("note: there is no baseline yet; to make this night one: tune baseline accept {} --to {}",
                    shell_quote((matrix.out / stamp.night).string()), shell_quote(matrix.baseline.string())));
  }
  const History before = has_baseline ? read_complete({matrix.baseline}) : History();
  if (dry_run) {
    print_result(plan_text(first_tasks(cells, before.all()), matrix.out / stamp.night, verbose));
    return exit_done;
  }
  std::set<std::string> labels;
  for (const Machine& machine : matrix.machines) labels.insert(machine.name);
  if (!matrix.machines.front().labelled) labels.insert(machine_label(here.cpu.name, here.cpu.memory_bytes));
  Progress progress(false);
  const NightResult result = run_night(matrix, cells, before.all(), labels, stamp, progress);
  progress.clear();
  print_result(json ? result.json : result.text);
  return result.passed ? exit_done : exit_bad_answer;
}

}  // namespace tune
