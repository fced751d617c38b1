// Finds checkouts and asks git for their commits.
#include "tuner/setup/checkout.hpp"

#include "base/process.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "harness/client/plugins.hpp"

namespace tune {
namespace {

namespace fs = std::filesystem;

// Looking for uncommitted changes takes a while in a large repository.
constexpr double git_answer_s = 60;

std::optional<std::string> commit_in(const fs::path& folder) {
  const Captured answer = capture({"git", "-C", folder, "--no-optional-locks", "describe", "--always",
                                   "--dirty", "--abbrev=40", "--exclude=*"},
                                  git_answer_s);
  if (!answer.succeeded) return std::nullopt;
  return std::string(trim(answer.out));
}

}  // namespace

std::optional<fs::path> repository_root(const fs::path& folder) {
  std::error_code unreadable;
  for (fs::path at = link_target(folder); at.has_relative_path(); at = at.parent_path()) {
    if (fs::exists(at / ".git", unreadable)) return at;
  }
  return std::nullopt;
}

fs::path current_checkout() {
  return repository_root(fs::current_path()).value_or(fs::current_path());
}

std::string location_of(const fs::path& path) {
  const fs::path checkout = current_checkout();
  // A folder of the checkout may be a link to elsewhere, as a build folder often is.
  for (const fs::path& spelling : {fs::absolute(path).lexically_normal(), link_target(path)}) {
    if (is_within(spelling, checkout)) return spelling.lexically_relative(checkout);
  }
  return link_target(path);
}

std::optional<std::string> measured_commit(const Options& options, const fs::path& described_in) {
  if (std::string given = environment_variable("TUNE_COMMIT"); !given.empty()) return given;
  if (!described_in.empty()) {
    // A bench may have found the program far from the working directory.
    if (repository_root(described_in) || options.reuse == Reuse::always) return commit_in(described_in);
  } else if (is_plugin_path(options.plugin)) {
    const fs::path folder = fs::absolute(options.plugin).parent_path();
    if (repository_root(folder)) return commit_in(folder);
  }
  return commit_in(".");
}

}  // namespace tune
