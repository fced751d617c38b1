// Builds, and remembers builds across the workers of a run. Only one worker is at work at a time.
#include "plugins/command/builds.hpp"

#include "plugins/common/files.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t max_note_bytes = 1 << 20;
constexpr std::uintmax_t linked_from_bytes = 16 << 20;

// Empty, or why it failed.
std::string build_into(const fs::path& folder, const Recipe& recipe, common::Json values,
                       const fs::path& log) {
  values["dir"] = folder.string();
  for (const Words& step : recipe.build) {
    const Outcome outcome = run_program(expand_all(step, values), {}, {.out = log});
    if (!outcome.failure.empty()) return "the build failed: " + outcome.failure;
  }
  return "";
}

// Copies, so that a run cannot spoil the build for the next; only large files are shared.
void copy_products(const fs::path& from, const fs::path& to) {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(from)) {
    const fs::path target = to / entry.path().lexically_relative(from);
    std::error_code unlinked;
    if (entry.is_symlink()) {
      copy_symlink(entry, target);
    } else if (entry.is_directory()) {
      create_directory(target);
    } else if (entry.is_regular_file()) {
      if (entry.file_size() >= linked_from_bytes) create_hard_link(entry, target, unlinked);
      if (!exists(target)) copy_file(entry, target);
    }
  }
}

}  // namespace

void furnish(const fs::path& folder, const Recipe& recipe, const common::Json& values,
             const fs::path& workspace) {
  remove_all(folder);
  create_directories(folder);
  permissions(workspace, fs::perms::owner_all);
  if (recipe.build.empty()) return;
  common::Json placeless = values;
  placeless["dir"] = "{dir}";
  common::Json steps;
  for (const Words& step : recipe.build) steps.push_back(expand_all(step, placeless));
  const std::string name = fmt::format("{:016x}", std::hash<std::string>()(common::plain_text(steps)));

  // A build that a deadline ends leaves no verdict, and is made anew.
  const fs::path verdicts = workspace / "verdicts";
  const fs::path products = workspace / ("build-" + name);
  if (!exists(verdicts / name)) {
    if (recipe.builds_in_place) remove_all(verdicts);
    remove_all(products);
    create_directories(products);
    common::write_file(verdicts / name, build_into(products, recipe, values, workspace / "build.log"));
  }
  if (const std::string failure = common::read_file(verdicts / name, max_note_bytes); !failure.empty())
    throw tune::Invalid(failure);
  copy_products(products, folder);
}

}  // namespace command
