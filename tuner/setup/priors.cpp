// Loads the files of --prior.
#include "tuner/setup/priors.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "harness/client/interrupt.hpp"
#include "results/store/run_file.hpp"

namespace tune {

std::vector<Prior> read_priors(const std::vector<std::filesystem::path>& paths, const Space& space,
                               const Goal& goal, Progress& progress) {
  std::vector<Prior> priors;
  for (const std::filesystem::path& path : paths) {
    const std::size_t before = priors.size();
    const auto add = [&](const RecordedTrials& trials) {
      throw_if_interrupted();
      Prior prior = prior_from(trials, space, goal);
      if (std::ranges::any_of(prior, [](const Observation& seen) { return seen.loss.has_value(); }))
        priors.push_back(std::move(prior));
    };
    if (std::error_code unreadable; is_directory(path, unreadable)) {
      for (const std::filesystem::path& file : run_files_in(path)) add(read_run(file).trials.all());
    } else {
      const Recording recording = read_recording(path);
      for (const std::string& note : recording.notes) progress.say("note: " + printable(note));
      add(recording.rows);
    }
    if (priors.size() == before) {
      progress.say(
          fmt::format("note: the prior {} is ignored: none of its correct configurations is in this space",
                      path.string()));
    }
  }
  return priors;
}

}  // namespace tune
