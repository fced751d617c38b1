// The complete runs in some files and folders, each in its brief form.
#pragma once

#include <filesystem>
#include <functional>

#include "results/records/records.hpp"

namespace tune {

struct Entry {
  std::filesystem::path path;
  Run run;  // Abridged: read_run(path) has the other trials.
};

using Entries = std::vector<const Entry*>;

struct History {
  std::vector<Entry> entries;           // Oldest first. Copies of one run count once.
  std::vector<std::string> unfinished;  // Their paths.
  std::vector<std::string> damaged;     // A message for each run file in a folder that cannot be read.

  [[nodiscard]] Entries all() const;
};

// Folders are searched for *.jsonl at any depth, but not through hidden ones. Throws InputError for a path
// that is missing, or a file that is named and is no run. `tick` is called between files, from several
// threads, and may throw.
History read_history(
    const std::vector<std::filesystem::path>& paths, const std::function<void()>& tick = [] {});

// The groups with equal keys, each oldest first, ordered by plugin, problem, way of timing and machine.
std::vector<Entries> grouped(const Entries& entries, std::string (*key)(const Header&));

// The newest run of each plugin, problem, way of timing and machine, in that order.
Entries newest_runs(const Entries& entries);

}  // namespace tune
