// Writes down what a run measures.
#pragma once

#include "tuner/setup/environment.hpp"

namespace tune {

// `gpu` is the environment's, or null if the run does not use it. The text of a description, and any setting
// that looks like a secret, is recorded as a digest.
Header make_header(const Environment& environment, const Options& options, const Values& settings,
                   const Declaration& declaration, const std::optional<Gpu>& gpu);

// Gives it a new id, and the time, version and host of now.
void stamp_as_new(Header& header);

// Lets later commands of this user's open the problem again without a flag.
void remember_origin(const Header& header, const Environment& environment, const Options& options,
                     const Values& settings);

// The command line that names the problem: everything but the configuration.
// It has the user's constraints among `rules`.
std::string rerun_command(const Environment& environment, const Options& options, const Values& settings,
                          const SpaceRules& rules);

}  // namespace tune
