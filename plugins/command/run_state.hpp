// What the workers of one run have learnt about the program. Only one of them is at work at a time,
// but for builders, which only read it.
#pragma once

#include "plugins/command/file_watch.hpp"
#include "plugins/command/printed_time.hpp"

namespace command {

using Stamps = std::map<std::filesystem::path, std::string>;

struct BuildRecord {
  int failures = 0;
  std::string failure;  // Empty if the last attempt succeeded.
  Stamps in_tree;       // What it wrote outside of {dir}.

  // How it differs from the build before it, in what no tool tracks.
  bool has_other_steps = false;
  std::set<std::string> other_variables;
  bool made_private_products = false;  // In {dir}.
};

struct RunState {
  std::string source_digest;  // Empty until the first worker has taken it.
  Stamps source_hashes;       // Of each file, when the run began.

  std::map<std::string, BuildRecord> builds;  // By a hash of their commands.
  std::string last_build;
  std::string last_steps_hash;  // Of the last build that succeeded, without the steps that track arguments.
  std::map<std::string, std::string> last_variable_hashes;
  Paths products;                  // What any build wrote outside of {dir}.
  bool has_private_build = false;  // One has succeeded that wrote only into {dir}.
  // One has written elsewhere, or a launch has changed an input, which a build may read.
  bool builds_take_turns = false;

  Stamps read;               // By launches and checks.
  Paths written;             // By launches.
  Paths created;             // Of those, the ones that were not there before.
  Paths leftovers;           // Undeclared files that are taken away before each launch.
  Paths foreign;             // Files that other processes use.
  Paths created_folders;     // By launches.
  int fruitless_probes = 0;  // Searches for a file that the program only tests for.
  // What a launch had created when it was stopped for the GPU's lock, by its configuration's values.
  std::map<std::string, Paths> unprobed;

  std::map<std::string, std::string> tests;  // By a hash of build and test: why it failed, or nothing.
  bool tests_take_turns = false;             // One has written outside of {dir}.
  bool has_launched = false;                 // With success.
  std::set<std::string> benchmarks;          // Of that launch, if it is a Google Benchmark program.

  CommaEvidence commas;
  std::map<std::string, std::string> metric_units;  // As each was first printed.
  bool check_is_tested = false;
  bool check_has_refused = false;
  // The check ignores these, so they are compared with the default's.
  std::set<std::size_t> unchecked_outputs;
  bool stdout_is_unchecked = false;
  std::set<std::size_t> varying_lines;  // Of standard output, between two launches of the default.

  // Those that are compared with the default's, each with the lines that are left out.
  std::map<std::filesystem::path, std::set<std::size_t>> undeclared_outputs;
  bool has_other_evidence = false;  // The default prints a number, or there is a test.
  std::map<std::string, std::string> default_values;

  [[nodiscard]] bool builds_in_parallel() const { return has_private_build && !builds_take_turns; }

  // These throw tune::InputError.
  static RunState load(const std::filesystem::path& workspace);
  void save(const std::filesystem::path& workspace) const;
};

}  // namespace command
