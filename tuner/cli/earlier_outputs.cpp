// Sets the outputs of an earlier job aside.
#include "tuner/cli/earlier_outputs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.hpp"

namespace tune {
namespace {

std::filesystem::path free_outdated_name(const std::filesystem::path& file) {
  std::filesystem::path name = file.string() + ".outdated";
  std::error_code unreadable;
  for (int number = 2; exists(symlink_status(name, unreadable)); ++number)
    name = fmt::format("{}.outdated-{}", file.string(), number);
  return name;
}

}  // namespace

bool any_was_replaced(const EarlierOutputs& outputs) {
  return std::ranges::any_of(outputs,
                             [](const auto& output) { return file_stamp(output.first) != output.second; });
}

void set_aside(const EarlierOutputs& outputs, Progress& progress) {
  for (const auto& [path, stamp] : outputs) {
    if (file_stamp(path) != stamp) continue;
    const std::filesystem::path file = link_target(path);
    const std::filesystem::path kept = free_outdated_name(file);
    std::error_code error;
    rename(file, kept, error);
    if (error) {
      progress.say(
          fmt::format("note: {} is not this job's result, and cannot be moved: {}", path, error.message()));
    } else {
      progress.say(fmt::format("note: the earlier {} is now {}", path, kept.string()));
    }
  }
}

}  // namespace tune
