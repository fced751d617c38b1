// What makes two runs comparable, and the short names that tables give to that.
#pragma once

#include <set>

#include "results/records/records.hpp"

namespace tune {

// The cache mode, transfers, memory limit and goal, in words; empty for the defaults.
std::string method_label(const Header& header);

// The settings that differ from the plugin's defaults, without the folders of paths, or "default".
std::string problem_label(const Header& header, const std::set<std::string>& left_out = {});

// "stereo input=laundry (warm cache)"
std::string case_label(const Header& header);

// Equal for runs of one plugin, problem and way of timing; the second also needs the same machine.
std::string case_key(const Header& header);
std::string series_key(const Header& header);

// A name for a file of the series, which no other series has.
std::string series_file_stem(const Header& header);

// As case_key, but also true where one of the plugin's versions has more settings, left at their defaults.
bool same_case(const Header& a, const Header& b);

// Whether the same models of hardware, and as many cores where those do the work, would run both.
bool same_hardware(const Header& a, const Header& b);

}  // namespace tune
