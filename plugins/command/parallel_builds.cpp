// Builders and trials meet only through files in the workspace's folder `ahead`.
#include "plugins/command/parallel_builds.hpp"

#include <algorithm>
#include <cctype>
#include <sstream>

#include "base/text.hpp"
#include "plugins/command/build_tests.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;

// A builder's folder is "t" and a number, as long as "trial", so that no offset in an output moves.
constexpr std::size_t folder_digits = 4;
constexpr int max_builder_folders = 1 << 16;

fs::path products_path(const fs::path& workspace, const std::string& key) {
  return workspace / "ahead" / key / "products";
}

fs::path strays_path(const fs::path& workspace) {
  return workspace / "ahead" / "strays";
}

// Empty if all are taken.
fs::path claim_builder_folder(const fs::path& workspace) {
  for (int number = 0; number < max_builder_folders; ++number) {
    const std::string name = fmt::format("t{:0{}x}", number, folder_digits);
    if (fs::create_directory(workspace / "ahead" / name)) return workspace / name;
  }
  return {};
}

// Two builds must not meet in a temporary file of a fixed name.
Words variables_ahead(const fs::path& scratch) {
  return {no_compiled_modules, "TMPDIR=" + (scratch / "tmp").string()};
}

bool run_steps_ahead(const Recipe& recipe, const common::Json& values, const fs::path& scratch) {
  return std::ranges::all_of(recipe.build, [&](const Words& step) {
    Invocation invocation = invocation_of(recipe, step, values, variables_ahead(scratch));
    invocation.out = scratch / "build.log";
    return succeeds(invocation);
  });
}

// What the test writes in `folder` must not become a product.
void run_test_ahead(const Recipe& recipe, const common::Json& values, const fs::path& folder,
                    const fs::path& scratch) {
  fs::rename(folder, scratch / "untested");
  TrialFolder(folder).reset_to(scratch / "untested");
  const bool has_passed = test_passes_ahead(recipe, values, variables_ahead(scratch), scratch / "test.log");
  tune::write_file_atomically(scratch / (has_passed ? "passed" : "failed"),
                              test_key(recipe, scratch.filename(), values));
  fs::remove_all(folder);
  fs::rename(scratch / "untested", folder);
}

// Of what the build was told, without {dir} and the variables of runtimes.
std::string hash_of_arguments(const Recipe& recipe, common::Json values) {
  values["dir"] = "";
  common::Json texts = common::Json::array();
  for (const Words& step : recipe.build) texts.push_back(expand_all(step, values));
  for (const std::string& variable : expand_all(recipe.variables, values)) {
    if (!is_for_a_runtime(variable)) texts.push_back(variable);
  }
  return tune::hash_bytes(common::plain_text(texts));
}

std::string hash_of_products(const fs::path& folder) {
  std::set<std::string> hashes;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (fs::is_regular_file(entry.symlink_status())) hashes.insert(tune::hash_file(entry.path()));
  }
  return tune::hash_bytes(tune::join({hashes.begin(), hashes.end()}, ""));
}

// Different builds that ran together and have equal products may have met in a file that no watch sees.
void discard_equal_products(const fs::path& workspace, const std::string& key) {
  const auto hash_in = [&](const std::string& build, const char* file) {
    return tune::read_file(workspace / "ahead" / build / file, UINT64_MAX);
  };
  bool has_twin = false;
  for (const fs::directory_entry& entry : fs::directory_iterator(workspace / "ahead")) {
    const std::string other = entry.path().filename();
    if (!fs::exists(products_path(workspace, other))) continue;
    if (hash_in(other, "products.hash") != hash_in(key, "products.hash") ||
        hash_in(other, "arguments.hash") == hash_in(key, "arguments.hash"))
      continue;
    fs::remove_all(products_path(workspace, other));
    has_twin = true;
  }
  if (has_twin) fs::remove_all(products_path(workspace, key));
}

}  // namespace

void build_ahead(const tune::Problem& problem, const Recipe& recipe, common::Json values,
                 const std::string& key) {
  const fs::path workspace = fs::canonical(problem.workspace());
  const fs::path scratch = products_path(workspace, key).parent_path();
  fs::create_directory(scratch.parent_path());
  const RunState state = RunState::load(workspace);
  const bool is_wanted = !fs::exists(strays_path(workspace)) && !state.builds.contains(key);
  // Configurations may share a build, and the first builder to create this folder makes it.
  if (!is_wanted || !fs::create_directory(scratch)) return;
  FileWatch watch(program_folders(recipe), workspace, FileWatch::Events::writes);
  const fs::path folder = claim_builder_folder(workspace);
  if (!watch.is_complete() || folder.empty()) return;

  fs::create_directory(folder);
  values["dir"] = folder.string();
  bool has_succeeded = false;
  fs::create_directory(scratch / "tmp");
  const FileActivity activity = watch.observe([&] {
    has_succeeded = run_steps_ahead(recipe, values, scratch);
    if (!has_succeeded || recipe.test.empty() || state.tests_take_turns) return;
    problem.renew_deadline();
    run_test_ahead(recipe, values, folder, scratch);
  });
  fs::remove_all(scratch / "tmp");
  if (activity.has_changes || !watch.is_complete()) {
    std::string paths;
    for (const fs::path& path : activity.written) paths += path.string() + '\0';
    tune::write_file_atomically(strays_path(workspace) / key, paths);
  } else if (has_succeeded) {
    require_room(workspace);
    tune::write_file_atomically(scratch / "arguments.hash", hash_of_arguments(recipe, values));
    tune::write_file_atomically(scratch / "products.hash", hash_of_products(folder));
    // A trial must not find the products before the link is there.
    fs::rename(folder, scratch / "unlinked");
    fs::create_directory_symlink(trial_folder_name, folder);
    fs::rename(scratch / "unlinked", products_path(workspace, key));
    return;
  }
  fs::remove_all(folder);
}

std::optional<Paths> take_stray_writes(const fs::path& workspace) {
  std::optional<Paths> written;
  std::error_code none;
  for (const fs::directory_entry& report : fs::directory_iterator(strays_path(workspace), none)) {
    if (!written) written.emplace();
    std::istringstream paths(tune::read_file(report.path(), UINT64_MAX));
    for (std::string path; std::getline(paths, path, '\0');) written->insert(path);
    fs::remove(report.path());
  }
  return written;
}

bool take_built_products(const WorkerContext& context, const std::string& key) {
  if (!fs::exists(products_path(context.workspace, key))) return false;
  discard_equal_products(context.workspace, key);
  std::error_code not_built;
  fs::rename(products_path(context.workspace, key), context.trial_folder.path(), not_built);
  return !not_built;
}

std::optional<std::string> test_passed_ahead(const fs::path& workspace, const std::string& key) {
  const fs::path verdict = workspace / "ahead" / key / "passed";
  if (!fs::exists(verdict)) return std::nullopt;
  return tune::read_file(verdict, UINT64_MAX);
}

bool test_failed_ahead(const fs::path& workspace, const std::string& key) {
  return fs::exists(workspace / "ahead" / key / "failed");
}

std::string with_trial_folder(std::string output, const WorkerContext& context) {
  const std::string trial = context.trial_folder.path();
  const std::string start = context.workspace / "t";
  const auto is_digit = [](unsigned char letter) { return std::isxdigit(letter) != 0; };
  for (std::size_t at = output.find(start); at != std::string::npos; at = output.find(start, at + 1)) {
    const std::string number = output.substr(at + start.size(), folder_digits);
    if (number.size() == folder_digits && std::ranges::all_of(number, is_digit))
      output.replace(at, trial.size(), trial);
  }
  return output;
}

}  // namespace command
