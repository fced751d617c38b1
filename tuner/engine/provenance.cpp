// Writes down what a run measures, and opens its run file.
#include "tuner/engine/provenance.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "tuner/engine/problems.hpp"

namespace tune {
namespace {

namespace fs = std::filesystem;

// Paths are left out, so that the same input in another place is the same problem.
std::string problem_hash(const PluginInfo& plugin, Values settings, const std::string& input_hash) {
  for (const Setting& setting : plugin.settings) {
    if (setting.is_path) settings.erase(setting.name);
  }
  if (plugin.space_from_file()) settings.erase("parameters");
  return hash_bytes(settings_json(settings) + input_hash);
}

void add_problem_differences(const Header& stored, const Header& now, std::vector<std::string>& found) {
  if (stored.problem_hash == now.problem_hash) return;
  if (stored.input_hash != now.input_hash) found.emplace_back("the contents of the input changed");
  for (const auto& [name, value] : now.problem) {
    const auto before = stored.problem.find(name);
    if (before != stored.problem.end() && before->second == value) continue;
    found.push_back(fmt::format("the problem's {} was '{}' and is now '{}'", name,
                                before != stored.problem.end() ? to_string(before->second) : "",
                                to_string(value)));
  }
  if (found.empty()) found.emplace_back("the problem changed");
}

std::vector<std::string> differences(const Header& stored, const Header& now) {
  std::vector<std::string> found;
  add_problem_differences(stored, now, found);
  const auto compare = [&](std::string_view what, auto describe) {
    if (describe(stored) == describe(now)) return;
    found.push_back(fmt::format("{} was {} and is now {}", what, describe(stored), describe(now)));
  };
  const auto on_off = [](bool on) { return std::string_view(on ? "on" : "off"); };
  compare("the kind of run", [](const Header& h) { return name_of(h.kind); });
  compare("the plugin", [](const Header& h) { return h.plugin; });
  compare("the plugin binary's hash", [](const Header& h) { return h.plugin_hash.substr(0, 16); });
  compare("the machine", [](const Header& h) { return "'" + h.machine + "'"; });
  if (stored.machine == now.machine)
    compare("the machine's GPU", [](const Header& h) { return h.gpu ? h.gpu->name : "none"; });
  compare("the machine's core count", [](const Header& h) { return h.cpu.cores; });
  compare("the seed", [](const Header& h) { return h.seed; });
  compare("the way of timing: --warm-cache", [&](const Header& h) { return on_off(h.method.warm_cache); });
  compare("the way of timing: --with-transfers",
          [&](const Header& h) { return on_off(h.method.with_transfers); });
  compare("--max-memory", [](const Header& h) {
    return h.method.max_memory_bytes ? fmt::format("{} bytes", *h.method.max_memory_bytes) : "not given";
  });
  compare("--objective", [](const Header& h) { return name_of(h.goal.objective); });
  compare("--min-power", [](const Header& h) { return fmt::format("{} W", h.goal.min_power_w.value_or(0)); });
  return found;
}

// The newest file of this very run or, failing that, of this plugin, which resuming will then refuse
// with the reason. A sweep's other problems are not candidates.
std::optional<fs::path> newest_run(const fs::path& folder, const Header& now, bool sweeping) {
  std::optional<fs::path> same;
  std::optional<fs::path> similar;
  if (std::error_code missing; !is_directory(folder, missing)) return std::nullopt;
  for (const fs::path& file : run_files_in(folder)) {
    // A baseline or a night that is kept below the folder must not be written to.
    if (file != folder / file.filename()) continue;
    const auto header = peek_header(file);
    if (!header || header->plugin != now.plugin || (sweeping && header->problem_hash != now.problem_hash))
      continue;
    (differences(*header, now).empty() ? same : similar) = file;
  }
  return same ? same : similar;
}

fs::path unused_name(const fs::path& folder, const Header& header) {
  std::string stem = header.plugin + "-" + header.started;
  std::erase(stem, ':');
  std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  // Machines that share the folder may start in the same second.
  for (int attempt = 0;; ++attempt) {
    const std::string tag =
        hash_bytes(fmt::format("{} {} {} {}", header.host, getpid(), header.problem_hash, attempt));
    fs::path path = folder / fmt::format("{}-{}.jsonl", stem, tag.substr(0, 6));
    if (std::error_code unreadable; !fs::exists(path, unreadable)) return path;
  }
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::optional<std::string> user_commit() {
  if (const char* given = std::getenv("TUNE_COMMIT"); given != nullptr && *given != '\0') return given;
  const auto described = output_of(
      {"git", "--no-optional-locks", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"});
  return described ? std::optional(std::string(trim(*described))) : std::nullopt;
}

Header make_header(const Bench& bench, const Options& options, const Values& settings,
                   const Declaration& declaration, const std::optional<Gpu>& gpu) {
  Header header;
  header.tune_version = TUNE_VERSION;
  header.started = utc_now();
  header.plugin = bench.plugin.name;
  header.plugin_path = bench.plugin_path;
  header.plugin_hash = hash_file(bench.plugin_path);
  header.build = bench.plugin.build;
  header.problem = settings;
  for (const auto& [name, value] : changed_settings(bench.plugin, settings)) {
    // The file's name stands for what it describes.
    const Setting* setting = bench.plugin.setting(name);
    if (!bench.plugin.space_from_file() || setting == nullptr || name == "name")
      header.changed_settings.push_back(name);
  }
  for (const Setting& setting : bench.plugin.settings) {
    if (setting.is_path) header.path_settings.push_back(setting.name);
  }
  for (const std::string& file : declaration.source_files)
    header.plugin_hash = hash_bytes(header.plugin_hash + hash_file(file));
  for (const std::string& file : declaration.input_files)
    header.input_hash = hash_bytes(header.input_hash + hash_file(file));
  header.problem_hash = problem_hash(bench.plugin, settings, header.input_hash);
  header.flops = declaration.flops;
  header.bytes = declaration.bytes;
  header.seed = options.seed;
  header.method = options.method;
  header.goal.objective = options.objective;
  if (options.min_power_share && gpu && gpu->power_limit_w) {
    header.goal.min_power_w = *options.min_power_share * *gpu->power_limit_w;
  }
  header.budget_s = effective_budget_s(options);
  header.max_trials = options.max_trials;
  header.timeout_s = options.timeout_s.value_or(default_timeout_s);
  header.machine = gpu ? machine_label(gpu->name, gpu->memory_bytes)
                       : machine_label(bench.cpu.name, bench.cpu.memory_bytes);
  if (!options.machine.empty()) header.machine = options.machine;
  header.host = host_name();
  header.cpu = bench.cpu;
  header.gpu = gpu;
  header.driver = bench.driver;
  header.commit = user_commit();
  header.tags = options.tags;
  return header;
}

void require_same_run(const Header& stored, const Header& now) {
  const std::vector<std::string> found = differences(stored, now);
  if (!found.empty()) throw InputError("{}. Start a new run without --resume", join(found, "; "));
}

bool names_a_file(const fs::path& out) {
  std::error_code unreadable;
  if (fs::exists(out, unreadable)) return !fs::is_directory(out, unreadable);
  return out.extension() == ".jsonl" || out.extension() == ".json";
}

RunFile open_run_file(const Options& options, const Header& header) {
  const fs::path out = options.out.empty() ? "results/runs" : options.out;
  if (names_a_file(out)) {
    std::error_code unreadable;
    return options.resume && fs::exists(out, unreadable) ? RunFile::resume(out, header, require_same_run)
                                                         : RunFile::create(out, header);
  }
  const auto earlier = options.resume ? newest_run(out, header, is_sweep(options)) : std::nullopt;
  return earlier ? RunFile::resume(*earlier, header, require_same_run)
                 : RunFile::create(unused_name(out, header), header);
}

}  // namespace tune
