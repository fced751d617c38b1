// Tells the user of a changed answer.
#include "tuner/cli/earlier_answer.hpp"

#include <fmt/core.h>

#include "results/compare/comparison.hpp"
#include "results/store/labels.hpp"

namespace tune {

bool has_turned_wrong(const Run& before, const Run& now, bool is_same_machine, Progress& progress) {
  const std::string change = changed_answer(before, now);
  if (change.empty()) return false;
  if (is_same_machine) {
    progress.say(fmt::format("now wrong: {}: {}", case_label(now.header), change));
  } else {
    progress.say(fmt::format("warning: {}, against the run of another machine, {}: {}",
                             case_label(now.header), before.header.machine, change));
  }
  return is_same_machine;
}

}  // namespace tune
