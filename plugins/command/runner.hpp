// Launches a configuration of the program, each time from the same files.
#pragma once

#include "plugins/command/readings.hpp"

namespace command {

// What a plugin adds to each run of the program.
struct RunExtras {
  std::function<Words()> begin;   // Called before it starts. It returns further variables.
  std::optional<double> limit_s;  // In place of --timeout. A run that lasts longer is stopped as Invalid.
};

class Runner {
 public:
  Runner(const tune::Problem& problem, Recipe recipe);

  [[nodiscard]] const Recipe& recipe() const { return recipe_; }

  // Throws Invalid if the build fails, and Wrong if its test does.
  void prepare(common::Json values);
  // Within a reference: the default configuration, as the constraints allow it.
  void prepare_default();
  // Its time is the printed one if there is a pattern for that, or that of its benchmarks. Throws if the
  // program fails.
  Outcome launch(RunExtras extras = {});

  // The rest is about the last launch.

  [[nodiscard]] WorkerContext& context() { return *context_; }
  [[nodiscard]] const common::Json& values() const { return values_; }
  [[nodiscard]] const FileActivity& activity() const { return activity_; }
  // The files that it wrote in the program's folders and in {dir}.
  [[nodiscard]] Paths written() const;
  // Empty unless it is a Google Benchmark program.
  [[nodiscard]] const BenchmarkTimes& benchmarks_ms() const { return readings_.benchmarks_ms(); }
  [[nodiscard]] std::filesystem::path stdout_path() const { return context_->stdout_path(); }
  [[nodiscard]] std::vector<std::filesystem::path> output_paths() const;
  // The contents of each output file, or of standard output without the time and the metrics. Throws Wrong.
  [[nodiscard]] Words results() const;
  // Reports the metrics that are printed in this file, in place of any earlier values.
  void report_metrics_in(const std::filesystem::path& file);
  // The words that point to a private log of what it printed.
  [[nodiscard]] std::string log() const { return context_->log(); }

 private:
  void restore_inputs();
  void reset_files();
  Outcome run_command();
  Outcome launch_once();
  Outcome launch_in_isolation();
  std::optional<Outcome> launch_with_markers();
  void find_appended_files();
  [[nodiscard]] Paths new_files() const;
  Outcome probe_new_files(const Paths& files);
  [[nodiscard]] Paths carried_over() const;
  void stop_carrying_over(const std::filesystem::path& path);
  void learn_from_launch();
  void require_whole_outputs() const;

  const tune::Problem& problem_;
  Recipe recipe_;
  Readings readings_;
  std::optional<WorkerContext> context_;
  common::Json values_;
  RunExtras extras_;
  FileActivity activity_;
  Stamps output_stamps_;  // Before the launch.

  struct Contents {
    std::uintmax_t size = 0;
    std::string end;  // Its last bytes.
  };
  std::map<std::filesystem::path, Contents> read_back_;  // What a launch wrote and then read, as it left it.
  std::map<std::filesystem::path, int> noted_changes_;   // Of each input.
  Paths noted_logs_;
  Paths probed_;
  bool is_first_launch_ = false;  // Of this preparation.
  Paths markers_;                 // Empty files in {dir}, which its later launches find again.
};

}  // namespace command
