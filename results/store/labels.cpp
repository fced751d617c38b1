// Short names for runs.
#include "results/store/labels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/files.hpp"
#include "base/text.hpp"
#include "results/records/method.hpp"
#include "results/store/description.hpp"
#include "results/store/identity.hpp"

namespace tune {

std::string method_label(const Header& header) {
  std::vector<std::string> words;
  for (const MethodField& field : method_fields(header.method, header.goal)) {
    if (!field.label.empty()) words.push_back(field.label);
  }
  if (header.goal.min_power_w) words.emplace_back("power floor");
  return join(words, ", ");
}

std::string problem_label(const Header& header, const std::set<std::string>& left_out) {
  Values shown;
  for (const auto& [name, value] : header.problem) {
    if (std::ranges::count(header.changed_settings, name) == 0 || left_out.contains(name)) continue;
    shown[name] = value;
    if (std::ranges::count(header.path_settings, name) > 0)
      shown[name] = std::filesystem::path(to_string(value)).filename().string();
  }
  std::string label = shown.empty() ? "default" : to_string(shown);
  if (!header.qualifier.empty()) label += " [" + header.qualifier + "]";
  return label;
}

std::string case_label(const Header& header) {
  std::string label = header.plugin;
  if (!header.changed_settings.empty()) label += " " + problem_label(header);
  if (const std::string method = method_label(header); !method.empty()) label += " (" + method + ")";
  return label;
}

std::string machine_label(const std::string& model, std::uint64_t memory_bytes) {
  return fmt::format("{}, {} GiB", model, std::lround(static_cast<double>(memory_bytes) / 0x1p30));
}

std::string series_file_stem(const Header& header) {
  Header plain = header;
  plain.qualifier.clear();
  std::string name = header.plugin;
  if (!header.changed_settings.empty()) name += " " + problem_label(plain);
  const std::string key = problem_key(header) + machine_id(header) + config_place(header);
  return fmt::format("{}-{}-{}", file_name_part(name), file_name_part(header.machine),
                     hash_bytes(key).substr(0, 8));
}

}  // namespace tune
