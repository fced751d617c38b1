// Writes down what a run measures, and opens its run file.
#pragma once

#include "results/store/run_file.hpp"
#include "tuner/engine/bench.hpp"

namespace tune {

std::string host_name();
// TUNE_COMMIT, or else that of the working directory.
std::optional<std::string> user_commit();

// `gpu` is the bench's, or null if the run does not use it.
Header make_header(const Bench& bench, const Options& options, const Values& settings,
                   const Declaration& declaration, const std::optional<Gpu>& gpu);

// Throws InputError, naming every difference that would make the two runs' trials incomparable.
void require_same_run(const Header& stored, const Header& now);

// --out is a file if it exists as one or ends in .jsonl or .json, and otherwise a folder.
bool names_a_file(const std::filesystem::path& out);

// A new file or, with --resume, the one named or the newest of this run in the folder.
RunFile open_run_file(const Options& options, const Header& header);

}  // namespace tune
