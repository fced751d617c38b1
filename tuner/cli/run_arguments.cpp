// What the commands that take run files share.
#include "tuner/cli/run_arguments.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "harness/client/interrupt.hpp"
#include "harness/client/plugins.hpp"
#include "results/store/run_file.hpp"
#include "tuner/cli/commands.hpp"

namespace tune {
namespace {

void remark_on(const std::vector<std::string>& items, const std::string& lead) {
  constexpr std::size_t listed = 5;
  for (std::size_t i = 0; i < std::min(items.size(), listed); ++i) remark(lead + items[i]);
  if (items.size() > listed) remark(fmt::format("{}{} more", lead, items.size() - listed));
}

}  // namespace

History read_complete(const Paths& paths, bool skip_damaged) {
  History history = read_history(paths, throw_if_interrupted);
  if (!skip_damaged && !history.damaged.empty()) throw InputError("{}", history.damaged.front());
  remark_on(history.damaged, "warning: left out: ");
  remark_on(history.unfinished, "note: unfinished, and so left out: ");
  return history;
}

History read_some(const Paths& paths, bool skip_damaged) {
  History history = read_complete(paths, skip_damaged);
  if (history.entries.empty())
    throw InputError("there is no complete run in {}",
                     shorten(join({paths.begin(), paths.end()}, ", "), 400));
  return history;
}

Options recorded_options(const Entry& model, const Options& given) {
  const Header& header = model.run.header;
  Options options = given;
  if (options.plugin.empty()) {
    options.plugin = recorded_plugin(header);
    options.plugin_origin = model.path;
  }
  options.settings.clear();
  for (const auto& [name, value] : header.problem) {
    // The recorded default of a setting that has since been dropped must not be an error.
    const bool changed = std::ranges::count(header.changed_settings, name) > 0;
    options.settings.push_back({name, {to_string(value)}, model.path, {}, "", !changed});
  }
  std::ranges::copy_if(given.settings, std::back_inserter(options.settings), [&](const Assignment& setting) {
    return header.problem.contains(setting.name) && !to_string(header.problem.at(setting.name)).empty();
  });
  options.seed = header.seed;
  options.method = header.method;
  options.objective = header.goal.objective;
  if (header.goal.min_power_w && header.gpu && header.gpu->power_limit_w)
    options.min_power_share = *header.goal.min_power_w / *header.gpu->power_limit_w;
  if (!options.timeout_s && header.timeout_s > 0) options.timeout_s = header.timeout_s;
  return options;
}

void add_standard(CommandLine& line, Standard& standard) {
  line.add_option("--threshold", "5%", "The least slowdown that fails",
                  [&standard](const std::string& text) { standard.threshold = parse_share(text); });
  line.add_switch("--strict", "Also fail if a pair is inconclusive, or if there is none", standard.strict);
}

std::string choose_format(const std::string& asked, const std::filesystem::path& out,
                          const std::vector<std::pair<std::string, std::string>>& extensions,
                          const std::string& fallback) {
  std::vector<std::string> known;
  for (const auto& [format, extension] : extensions) {
    const bool fits = asked.empty() ? !extension.empty() && lower_case(out.extension().string()) == extension
                                    : lower_case(asked) == format || "." + lower_case(asked) == extension;
    if (fits) return format;
    known.push_back(format);
  }
  if (!asked.empty()) throw InputError("--format: {}", unknown_name("format", asked, known));
  if (fallback.empty()) throw InputError("choose a --format: {}", join(known, ", "));
  return fallback;
}

void deliver(const std::filesystem::path& out, std::string_view contents) {
  std::error_code unreadable;
  if (out.empty() || out == "-" || out == "/dev/stdout") {
    print_result(contents);
    return;
  }
  if (exists(out, unreadable) && !is_regular_file(out, unreadable))
    throw InputError("--out {} is not a plain file", out.string());
  if (peek_header(out)) throw InputError("--out {} is a run file, which is never overwritten", out.string());
  write_file_atomically(out, contents);
  remark("wrote " + out.string());
}

void print_result(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text) && errno != EPIPE)
    throw InputError("cannot write the result: {}", system_error_text());
}

void remark(const std::string& text) {
  write_all(STDERR_FILENO, printable(text) + '\n');
}

}  // namespace tune
