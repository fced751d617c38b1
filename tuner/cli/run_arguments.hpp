// What the commands that take run files share: reading them, and writing what comes of them.
#pragma once

#include "results/compare/comparison.hpp"
#include "tuner/cli/command_line.hpp"

namespace tune {

using Paths = std::vector<std::filesystem::path>;

// Says which runs are unfinished. A damaged one throws InputError, unless it may be left out with a warning.
History read_complete(const Paths& paths, bool skip_damaged = false);
// Throws InputError if there is no complete run.
History read_some(const Paths& paths, bool skip_damaged = false);

// The recorded problem and way of timing; what the user gave comes later, and so overrides it.
Options recorded_options(const Entry& model, const Options& given);

void add_standard(CommandLine& line, Standard& standard);

// `asked` or, if that is empty, the format that `extensions` gives for `out`, or else `fallback`. The keys
// of `extensions` are the formats. Throws InputError.
std::string choose_format(const std::string& asked, const std::filesystem::path& out,
                          const std::vector<std::pair<std::string, std::string>>& extensions,
                          const std::string& fallback);

// To standard output if `out` is empty or "-". Refuses to replace a run file.
void deliver(const std::filesystem::path& out, std::string_view contents);

// A line on standard error.
void remark(const std::string& text);

}  // namespace tune
