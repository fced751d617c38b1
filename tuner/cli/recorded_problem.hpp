// Opens the problem of a recorded run again. A run file is data: it may say which program or library is
// meant, but that must then come from the installation, the command line, the checkout or this user's own
// record of the run.
#pragma once

#include "results/store/history.hpp"
#include "tuner/setup/options.hpp"

namespace tune {

enum class Trust : std::uint8_t {
  own_runs,  // Without a flag, only what this user ran on this machine is started.
  checkout   // What lies in the current checkout comes first.
};

// These throw InputError, which names the flag that would allow it.

// What to give as --plugin.
std::string recorded_plugin(const Entry& entry, Trust trust);

// Where a path setting's file or folder is now.
std::string recorded_path(const Header& header, const std::string& setting);

// Refuses a --set, --input or --config that means nothing for any of the runs.
void require_meaningful_flags(const Entries& runs, const Options& given);

// Several runs may have different values of one setting, and a --set is given for each. Leaves out those that
// are meant for the other runs.
Options with_own_values(Options given, const Entry& entry, const Entries& runs);

// The recorded problem and way of timing. What the user gave overrides it, and its config_file says where the
// description is.
Options recorded_options(const Entry& entry, const Options& given, Trust trust);

// The run's problem for `tune run`: its settings and seed, and then what the user gave. Adds a note
// on the settings that are taken, and one on those that are not.
Options job_options(const Entry& entry, const PluginInfo& plugin, const Options& given,
                    std::vector<std::string>& notes);

}  // namespace tune
