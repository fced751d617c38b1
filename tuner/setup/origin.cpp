// Asks git and the environment where the measured code comes from.
#include "tuner/setup/origin.hpp"

#include <algorithm>

#include "base/system.hpp"
#include "base/text.hpp"
#include "base/timestamp.hpp"
#include "harness/client/plugins.hpp"
#include "results/records/json_codec.hpp"
#include "results/store/commit_order.hpp"
#include "tuner/setup/checkout.hpp"

namespace tune {
namespace {

namespace fs = std::filesystem;

// Empty if git fails.
std::string git_says(const fs::path& folder, std::vector<std::string> words) {
  const Captured answer = ask_git(folder, std::move(words));
  return answer.succeeded ? std::string(trim(answer.out)) : "";
}

// Empty for a label that is no commit of this repository.
std::string full_hash(const fs::path& folder, const std::string& commit) {
  if (commit.empty() || commit.starts_with('-')) return "";
  return git_says(folder, {"rev-parse", "--verify", "--quiet", clean_commit(commit) + "^{commit}"});
}

Revision revision_at(const fs::path& folder, const std::string& hash) {
  Revision revision{.repository = forge_address(git_says(folder, {"config", "--get", "remote.origin.url"}))};
  const std::string date =
      git_says(folder, {"show", "--no-patch", "--no-show-signature", "--format=%cI", hash});
  if (!date.empty()) revision.date = utc_timestamp(date);
  if (git_says(folder, {"rev-parse", "--is-shallow-repository"}) == "true") return revision;
  if (const auto count = parse_like(std::int64_t{}, git_says(folder, {"rev-list", "--count", hash, "--"})))
    revision.depth = std::get<std::int64_t>(*count);
  return revision;
}

// Those that hold the commit or, for an empty hash, all. A remote's branches count under their own names.
std::vector<std::string> branches_in(const fs::path& folder, const std::string& hash) {
  std::vector<std::string> names;
  for (const auto& [refs, format] : {std::pair("refs/heads", "--format=%(refname:lstrip=2)"),
                                     std::pair("refs/remotes", "--format=%(refname:lstrip=3)")}) {
    std::vector<std::string> words{"for-each-ref", format, refs};
    if (!hash.empty()) words.push_back("--contains=" + hash);
    std::ranges::move(split_list(git_says(folder, words), "\n"), std::back_inserter(names));
  }
  std::erase(names, "HEAD");
  return names;
}

// Services check a pull request out without a branch, and name it in the environment.
std::string branch_of_ci_job() {
  for (const char* variable : {"GITHUB_HEAD_REF", "CI_COMMIT_REF_NAME", "BUILDKITE_BRANCH", "BRANCH_NAME"}) {
    if (std::string name = environment_variable(variable); !name.empty()) return name;
  }
  return "";
}

// A branch may be known only as the remote's.
std::string tip_of(const fs::path& folder, const std::string& branch) {
  const std::string local = full_hash(folder, "refs/heads/" + branch);
  return local.empty() ? full_hash(folder, "refs/remotes/origin/" + branch) : local;
}

// Whether the branch itself once stood at this commit, rather than merged it from another.
bool is_on_line_of(const fs::path& folder, const std::string& hash, const std::string& branch) {
  const std::string tip = tip_of(folder, branch);
  const std::string steps =
      tip.empty() ? "" : git_says(folder, {"rev-list", "--count", "--first-parent", hash + ".." + tip, "--"});
  return !steps.empty() && full_hash(folder, tip + "~" + steps) == hash;
}

// An old commit that is checked out to be measured belongs to the main branch if that once stood there.
std::optional<std::string> branch_at(const fs::path& folder, const std::string& hash,
                                     const std::string& job_branch) {
  std::string current = git_says(folder, {"symbolic-ref", "--short", "--quiet", "HEAD"});
  if (!current.empty() && full_hash(folder, "HEAD") == hash) return current;
  const std::vector<std::string> holders = branches_in(folder, hash);
  const std::string remote_default =
      git_says(folder, {"symbolic-ref", "--short", "--quiet", "refs/remotes/origin/HEAD"});
  std::vector<std::string> preferred{remote_default.substr(remote_default.find('/') + 1)};
  preferred.insert(preferred.end(), usual_main_branches.begin(), usual_main_branches.end());
  preferred.push_back(current);
  if (const auto found = std::ranges::find_first_of(preferred, holders); found != preferred.end()) {
    // A remote's branch may be ahead of the local one.
    const bool is_merged =
        full_hash(folder, git_says(folder, {"merge-base", hash, tip_of(folder, *found)})) == hash &&
        !is_on_line_of(folder, hash, *found);
    return is_merged ? "merged into " + *found : *found;
  }
  if (!job_branch.empty()) return job_branch;
  if (!holders.empty()) return holders.front();
  // Where there are branches, a commit that is on none must not pass for one of the main branch.
  if (!branches_in(folder, "").empty()) return detached_branch;
  return std::nullopt;
}

Origin origin_of(const fs::path& folder, const std::optional<std::string>& commit,
                 const std::string& job_branch) {
  const std::string hash = commit ? full_hash(folder, *commit) : "";
  if (hash.empty()) return {.commit = commit};
  Origin origin{
      .commit = commit, .branch = branch_at(folder, hash, job_branch), .revision = revision_at(folder, hash)};
  origin.revision->is_tip = origin.branch && tip_of(folder, *origin.branch) == hash;
  return origin;
}

fs::path folder_of_code(const Options& options, const fs::path& described_in) {
  if (!described_in.empty()) {
    if (is_saved_call(options.config_file)) return ".";
    // A bench may have found the program far from the working directory.
    if (repository_root(described_in) || options.reuse == Reuse::always) return described_in;
  } else if (is_plugin_path(options.plugin)) {
    fs::path folder = fs::absolute(options.plugin).parent_path();
    if (repository_root(folder)) return folder;
  }
  return ".";
}

}  // namespace

Origin origin_in(const fs::path& folder) {
  return origin_of(folder, commit_in(folder), "");
}

Origin named_origin(const fs::path& folder, std::string commit, std::string branch) {
  const bool is_flag = !commit.empty();
  // A flag may say HEAD or a tag, whose meaning will not last.
  if (const std::string hash = is_flag ? full_hash(folder, commit) : ""; !hash.empty())
    commit = hash + commit.substr(clean_commit(commit).size());
  if (!is_flag) commit = environment_variable("TUNE_COMMIT");
  if (branch.empty()) branch = environment_variable("TUNE_BRANCH");
  Origin origin{.commit = commit};
  if (const std::string revision = environment_variable("TUNE_REVISION"); !is_flag && !revision.empty()) {
    decode(parse_json(revision), origin.revision);
  } else {
    origin = origin_of(folder, commit.empty() ? commit_in(folder) : commit, branch_of_ci_job());
  }
  if (!branch.empty()) origin.branch = branch;
  return origin;
}

Origin measured_origin(const Options& options, const fs::path& described_in) {
  return options.origin ? *options.origin : named_origin(folder_of_code(options, described_in));
}

std::map<std::string, std::string> origin_variables(const Origin& origin) {
  if (!origin.commit) return {};
  return {{"TUNE_COMMIT", *origin.commit},
          {"TUNE_BRANCH", origin.branch.value_or("")},
          {"TUNE_REVISION", dump_line(encode(origin.revision))}};
}

void record_origin(const Origin& origin, Header& header) {
  header.commit = origin.commit;
  header.branch = origin.branch;
  header.revision = origin.revision;
}

std::map<std::string, std::string> commit_dates(const std::vector<std::string>& commits) {
  constexpr std::size_t at_once = 1000;
  std::vector<std::string> hashes;
  std::ranges::copy_if(commits, std::back_inserter(hashes), is_commit_hash);
  std::map<std::string, std::string> by_full_hash;
  for (std::size_t start = 0; start < hashes.size(); start += at_once) {
    std::vector<std::string> words{"log", "--no-walk", "--ignore-missing", "--no-show-signature",
                                   "--format=%H %cI"};
    for (std::size_t i = start; i < std::min(hashes.size(), start + at_once); ++i) words.push_back(hashes[i]);
    for (const std::string& line : split_list(git_says(".", words), "\n"))
      by_full_hash[split(line, ' ').front()] = utc_timestamp(split(line, ' ').back());
  }
  std::map<std::string, std::string> dates;
  for (const std::string& hash : hashes) {
    const auto found = by_full_hash.lower_bound(hash);
    if (found != by_full_hash.end() && found->first.starts_with(hash)) dates[hash] = found->second;
  }
  return dates;
}

std::string forge_address(const std::string& remote) {
  // As https://user:token@host/owner/name.git, or git@host:owner/name.git.
  std::string rest = remote;
  if (const std::size_t scheme = rest.find("://"); scheme != std::string::npos) rest.erase(0, scheme + 3);
  rest.erase(0, rest.rfind('@') + 1);
  for (const std::string host : {"github.com", "gitlab.com", "codeberg.org", "bitbucket.org"}) {
    if (!rest.starts_with(host + "/") && !rest.starts_with(host + ":")) continue;
    std::string path = rest.substr(host.size() + 1);
    if (path.ends_with('/')) path.pop_back();
    if (path.ends_with(".git")) path.resize(path.size() - 4);
    if (path.find_first_of("?#") == std::string::npos) return fmt::format("https://{}/{}", host, path);
  }
  return "";
}

}  // namespace tune
