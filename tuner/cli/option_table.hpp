// The options of a search. Flags and the [search] table of a config file both come from this one list.
#pragma once

#include <functional>

#include "tuner/setup/options.hpp"

namespace tune {

struct Given {
  std::string text;
  std::string origin;          // "--budget" or "file.toml:7".
  std::filesystem::path base;  // What a relative path is relative to.
};

struct OptionSpec {
  std::string name;   // As a flag, without its dashes; a config file may write '_' for '-'.
  std::string value;  // What the value looks like; empty for a switch.
  std::string help;
  bool for_jobs;  // Also an option of `tune run`.
  std::function<void(Options&, const Given&)> set;
};

const std::vector<OptionSpec>& option_table();

// Throws InputError, which starts with the origin.
void apply_option(const OptionSpec& option, Options& options, const Given& given);

// True or false, as people write them. Throws InputError.
bool parse_switch(const std::string& text);

// A whole number within [least, most]. Throws InputError.
std::uint64_t parse_count(const std::string& text, std::int64_t least, std::int64_t most = INT64_MAX);

}  // namespace tune
