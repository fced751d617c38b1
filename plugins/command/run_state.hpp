// What the workers of one run have learnt about the program. Only one of them is at work at a time.
#pragma once

#include "plugins/command/file_watch.hpp"
#include "plugins/command/printed_time.hpp"

namespace command {

using Stamps = std::map<std::filesystem::path, std::string>;

struct BuildRecord {
  int failures = 0;
  std::string failure;  // Empty if the last attempt succeeded.
  Stamps in_tree;       // What it wrote outside of {dir}.
};

struct RunState {
  std::string source_digest;  // Empty until the first worker has taken it.
  Stamps source_hashes;       // Of each file, when the run began.

  std::map<std::string, BuildRecord> builds;  // By a hash of their commands.
  std::string last_build;
  Paths products;  // What any build wrote outside of {dir}.

  Stamps read;      // By launches and checks.
  Paths written;    // By launches.
  Paths created;    // Of those, the ones that were not there before.
  Paths leftovers;  // Undeclared files that are taken away before each launch.
  Paths foreign;    // Files that other processes use.

  CommaEvidence commas;
  bool check_is_tested = false;
  std::set<std::size_t>
      unchecked_outputs;  // The check ignores these, so they are compared with the default's.

  // These throw tune::InputError.
  static RunState load(const std::filesystem::path& workspace);
  void save(const std::filesystem::path& workspace) const;
};

}  // namespace command
