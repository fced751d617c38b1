// Short texts about a run that reports, verdicts and the terminal share.
#pragma once

#include "results/records/records.hpp"

namespace tune {

// One sentence, with the smallest memory need or the highest power if that was the obstacle.
std::string why_no_winner(const Run& run);

// What the goal minimises, with its unit.
std::string goal_figure(const Trial& trial, const Goal& goal);

// "name=value ..." to three digits.
std::string metrics_text(const Metrics& metrics);

// A hash is cut to 12 digits, and keeps its "-dirty". Empty if there is none.
std::string short_commit(const Header& header);

}  // namespace tune
