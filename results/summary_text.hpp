// The closing summary of a run, for a terminal.
#pragma once

#include <filesystem>

#include "results/records.hpp"

namespace tune {

// An unfinished run gets its best so far, marked as not verified.
std::string summary_text(const Run& run, const std::filesystem::path& path);

// One sentence, with the smallest memory need or the highest power if that was the obstacle.
std::string why_no_winner(const Run& run);

// What the goal minimises, with its unit.
std::string goal_figure(const Trial& trial, const Goal& goal);

// "name=value ..." to three digits.
std::string metrics_text(const Metrics& metrics);

// A hash is cut to 12 digits, and keeps its "-dirty". Empty if there is none.
std::string short_commit(const Header& header);

}  // namespace tune
