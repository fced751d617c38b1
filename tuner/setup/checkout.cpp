// Finds checkouts and asks git for their commits.
#include "tuner/setup/checkout.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/process.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "harness/client/plugins.hpp"

namespace tune {
namespace {

namespace fs = std::filesystem;

// Looking for uncommitted changes takes a while in a large repository.
constexpr double git_answer_s = 60;

Captured ask_git(const fs::path& folder, std::vector<std::string> words) {
  words.insert(words.begin(), {"git", "-C", folder, "--no-optional-locks"});
  return capture(words, git_answer_s);
}

bool has_head_of(const fs::path& checkout, const fs::path& other) {
  const Captured head = ask_git(other, {"rev-parse", "HEAD"});
  return head.succeeded && ask_git(checkout, {"cat-file", "-e", std::string(trim(head.out))}).succeeded;
}

std::vector<std::string> first_commits(const fs::path& checkout) {
  return split_list(ask_git(checkout, {"rev-list", "--max-parents=0", "HEAD"}).out, "\n");
}

std::optional<std::string> commit_in(const fs::path& folder) {
  const Captured answer = ask_git(folder, {"describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"});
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

bool share_history(const fs::path& ours, const fs::path& theirs) {
  // A shallow clone lacks the first commit.
  if (has_head_of(ours, theirs) || has_head_of(theirs, ours)) return true;
  const std::vector<std::string> firsts = first_commits(ours);
  return std::ranges::find_first_of(firsts, first_commits(theirs)) != firsts.end();
}

bool is_tracked(const fs::path& checkout, const fs::path& path) {
  return ask_git(checkout, {"--literal-pathspecs", "ls-files", "--error-unmatch", "--", path}).succeeded;
}

std::string uncommitted_edits_hash(const Options& options) {
  const std::optional<fs::path> root = repository_root(fs::absolute(options.config_file).parent_path());
  if (!root) return "";
  const Captured edited = ask_git(*root, {"diff", "--name-only", "--no-renames", "-z", "HEAD", "--"});
  std::string hash;
  for (const std::string& name : split_list(edited.out, std::string(1, '\0'))) {
    const fs::path path = *root / name;
    std::error_code missing;
    if (path.extension() == ".jsonl" || equivalent(path, options.config_file, missing) ||
        equivalent(path, options.matrix_file, missing))
      continue;
    hash += name;
    if (is_regular_file(path, missing) && access(path.c_str(), R_OK) == 0) hash += hash_file(path);
    // A submodule.
    if (is_directory(path, missing))
      hash += commit_in(path).value_or("") + ask_git(path, {"diff", "--no-ext-diff", "HEAD", "--"}).out;
    hash = hash_bytes(hash);
  }
  return hash;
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
