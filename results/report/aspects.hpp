// The things about a run that a report can filter on, or make its rows and columns of.
#pragma once

#include <set>

#include "results/store/history.hpp"

namespace tune {

// "plugin", "problem", "machine", "method", "backend", "date" and so on, a setting's name, or "tag.NAME".
// Empty if the run has none. The problem leaves out the settings in `shown`.
std::string aspect_of(const Run& run, const std::string& name, const std::set<std::string>& shown = {});

// Throws InputError unless `name` is an aspect of one of the runs.
void require_aspect(const Entries& entries, const std::string& name);

struct Filter {
  std::string aspect;
  std::vector<std::string> patterns;  // With the shell's wildcards; case does not matter.
};

struct Selection {
  std::vector<Filter> filters;
  std::string since;  // Dates, both included.
  std::string until;
};

// Throws InputError if no run is left, and says which values there are.
Entries selected(Entries entries, const Selection& selection);

}  // namespace tune
