// What makes two runs comparable.
#include "results/store/identity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace tune {
namespace {

bool has(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

// The power floor is a share of each machine's own limit, so its watts are no part of this.
std::string method_key(const Header& header) {
  return fmt::format("{} {} {} {} {}", header.method.warm_cache, header.method.with_transfers,
                     header.method.max_memory_bytes.value_or(0), name_of(header.goal.objective),
                     header.goal.min_power_w.has_value());
}

bool settings_hold_in(const Header& a, const Header& b) {
  return std::ranges::all_of(a.problem, [&](const auto& setting) {
    const auto theirs = b.problem.find(setting.first);
    if (theirs == b.problem.end()) return !has(a.changed_settings, setting.first);
    return has(a.path_settings, setting.first) || theirs->second == setting.second;
  });
}

}  // namespace

std::string method_label(const Header& header) {
  std::vector<std::string> words;
  if (header.method.warm_cache) words.emplace_back("warm cache");
  if (header.method.with_transfers) words.emplace_back("with transfers");
  if (header.method.max_memory_bytes)
    words.push_back("within " + format_bytes(*header.method.max_memory_bytes));
  if (header.goal.objective != Objective::time)
    words.push_back(fmt::format("least {}", name_of(header.goal.objective)));
  if (header.goal.min_power_w) words.emplace_back("power floor");
  return join(words, ", ");
}

std::string problem_label(const Header& header, const std::set<std::string>& left_out) {
  Values shown;
  for (const auto& [name, value] : header.problem) {
    if (!has(header.changed_settings, name) || left_out.contains(name)) continue;
    shown[name] =
        has(header.path_settings, name) ? std::filesystem::path(to_string(value)).filename().string() : value;
  }
  return shown.empty() ? "default" : to_string(shown);
}

std::string case_label(const Header& header) {
  const std::string method = method_label(header);
  return header.plugin + (header.changed_settings.empty() ? "" : " " + problem_label(header)) +
         (method.empty() ? "" : " (" + method + ")");
}

std::string case_key(const Header& header) {
  return header.plugin + '\0' + header.problem_hash + '\0' + method_key(header);
}

std::string series_key(const Header& header) {
  return case_key(header) + '\0' + header.machine;
}

std::string series_file_stem(const Header& header) {
  const std::string problem = header.changed_settings.empty() ? "" : " " + problem_label(header);
  return fmt::format("{}-{}-{}", file_name_part(header.plugin + problem), file_name_part(header.machine),
                     hash_bytes(series_key(header)).substr(0, 8));
}

bool same_case(const Header& a, const Header& b) {
  if (a.plugin != b.plugin || a.input_hash != b.input_hash) return false;
  const bool same_problem =
      a.problem_hash == b.problem_hash ||
      (a.problem.size() != b.problem.size() && settings_hold_in(a, b) && settings_hold_in(b, a));
  return same_problem && method_key(a) == method_key(b);
}

bool same_hardware(const Header& a, const Header& b) {
  if (a.gpu || b.gpu) return a.gpu && b.gpu && a.gpu->name == b.gpu->name;
  return a.cpu.name == b.cpu.name && a.cpu.cores == b.cpu.cores;
}

}  // namespace tune
