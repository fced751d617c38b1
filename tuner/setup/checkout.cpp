// Finds checkouts and asks git for their commits.
#include "tuner/setup/checkout.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/private_files.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace tune {
namespace {

namespace fs = std::filesystem;

// Looking for uncommitted changes takes a while in a large repository.
constexpr double git_answer_s = 60;

bool has_head_of(const fs::path& checkout, const fs::path& other) {
  const Captured head = ask_git(other, {"rev-parse", "HEAD"});
  return head.succeeded && ask_git(checkout, {"cat-file", "-e", std::string(trim(head.out))}).succeeded;
}

std::vector<std::string> first_commits(const fs::path& checkout) {
  return split_list(ask_git(checkout, {"rev-list", "--max-parents=0", "HEAD"}).out, "\n");
}

}  // namespace

Captured ask_git(const fs::path& folder, std::vector<std::string> words) {
  words.insert(words.begin(), {"git", "-C", folder, "--no-optional-locks"});
  return capture(words, git_answer_s);
}

std::optional<std::string> commit_in(const fs::path& folder) {
  const Captured answer = ask_git(folder, {"describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"});
  if (!answer.succeeded) return std::nullopt;
  return std::string(trim(answer.out));
}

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

bool is_saved_call(const fs::path& config_file) {
  const fs::path calls = cache_folder("calls");
  return !calls.empty() && is_within(link_target(config_file), link_target(calls));
}

std::string uncommitted_edits_hash(const Options& options) {
  if (is_saved_call(options.config_file)) return "";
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

}  // namespace tune
