// Writes an exported table's rows and their limits as C++.
#include "results/formats/header_rows.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "results/formats/cpp_text.hpp"
#include "results/formats/rule_code.hpp"

namespace tune {
namespace {

constexpr std::string_view table_struct = R"(
struct Table {{
  static constexpr int axes = {axes};
  // What a lookup assumes if it is not told. The last is for the cores.
  static constexpr Value settings[] = {{{settings}}};
  static constexpr Row<axes> rows[] = {{
{rows}  }};
}};
)";

template <class Type>
bool has_value_of(const ExportSetting& setting) {
  return std::ranges::any_of(setting.values,
                             [](const Value& value) { return std::holds_alternative<Type>(value); });
}

std::vector<std::string> comparisons_code(std::string_view function, const Values& values,
                                          const ExportSettings& settings) {
  std::vector<std::string> calls;
  calls.reserve(values.size());
  for (const auto& [name, value] : values)
    calls.push_back(
        fmt::format("{}({}, {})", function, query_code(name, settings), lookup_value_code(value)));
  return calls;
}

std::string rule_comment(const ExportRule& rule) {
  std::string comment = cpp_literal(shorten(rule.text, 200));
  for (const auto& [name, value] : rule.constants)
    comment += fmt::format(", {} = {}", name, cpp_literal(value));
  return comment;
}

// The cores come last, since finding them may take a system call.
std::string limits_body(const ExportLimits& limits, const ExportSettings& settings) {
  std::string body;
  const auto refuse_if = [&](const std::string& condition) {
    body += fmt::format("  if ({}) return false;\n", condition);
  };
  const auto is_at = [&](const Values& place) {
    return join(comparisons_code("same", place, settings), " && ");
  };
  for (const Values& place : limits.not_at) refuse_if(is_at(place));
  for (const std::string& call : comparisons_code("at_least", limits.at_least, settings))
    refuse_if("!" + call);
  for (const std::string& call : comparisons_code("at_most", limits.at_most, settings)) refuse_if("!" + call);
  if (limits.only_at) {
    std::vector<std::string> elsewhere;
    for (const Values& place : *limits.only_at) elsewhere.push_back("!(" + is_at(place) + ")");
    refuse_if(join(elsewhere, " &&\n      "));
  }
  for (const ExportRule& rule : limits.rules) {
    body += fmt::format("  // {}\n", rule_comment(rule));
    refuse_if("!" + rule_code(rule, settings).value());
  }
  if (limits.min_cores > 0) refuse_if(fmt::format("cores_of(query) < {}", limits.min_cores));
  return body;
}

std::string row_code(const ExportRow& row, const std::string& limits, const ExportSettings& settings) {
  std::vector<std::string> sizes;
  for (const ExportSetting& setting : settings) {
    if (!setting.is_axis) continue;
    const Value& size = row.sizes.at(setting.name);
    std::string code = lookup_value_code(size);
    if (header_size_type(setting) == "MixedSize")
      code = fmt::format("spelled({}, {})", code, cpp_literal(to_string(size)));
    sizes.push_back(code);
  }
  return fmt::format("      {{Processor::{}, {}, {}, {}, Role::{}, {}, {}, {{{}}}}},\n",
                     row.scope.is_gpu ? "gpu" : "cpu", cpp_literal(row.scope.device),
                     row.scope.compute_capability, row.cores, row.is_default ? "fallback" : "winner",
                     row.config, limits, join(sizes, ", "));
}

}  // namespace

std::string_view header_size_type(const ExportSetting& setting) {
  const bool has_text = has_value_of<std::string>(setting);
  const bool has_number = has_value_of<std::int64_t>(setting) || has_value_of<double>(setting);
  const auto same_number = [](const Value& a, const Value& b) {
    return as_number(a) && as_number(a) == as_number(b);
  };
  const bool has_two_spellings =
      std::ranges::adjacent_find(setting.values, same_number) != setting.values.end();
  const bool takes_booleans = has_value_of<bool>(setting) && setting.is_axis;
  if (takes_booleans || has_two_spellings || (has_text && has_number)) return "MixedSize";
  if (has_text) return "TextSize";
  return has_value_of<double>(setting) ? "RealSize" : "IntegerSize";
}

std::string header_rows_code(const ExportTable& table) {
  std::map<std::string, std::string> function_of_body{{"", "anywhere"}};
  std::string functions;
  std::string rows;
  for (const ExportRow& row : table.rows) {
    const std::string body = limits_body(row.limits, table.settings);
    const std::string next_name = fmt::format("limits_{}", function_of_body.size());
    const auto [function, is_new] = function_of_body.try_emplace(body, next_name);
    if (is_new) {
      functions +=
          fmt::format("\nconstexpr bool {}([[maybe_unused]] const Query& query) {{\n{}  return true;\n}}\n",
                      next_name, body);
    }
    rows += row_code(row, function->second, table.settings);
  }
  std::vector<std::string> assumed;
  assumed.reserve(table.settings.size() + 1);
  for (const ExportSetting& setting : table.settings)
    assumed.push_back(setting.is_axis ? "unknown()" : lookup_value_code(setting.values.front()));
  assumed.emplace_back("integer(0)");
  const auto axes = std::ranges::count_if(table.settings, &ExportSetting::is_axis);
  return functions + fmt::format(fmt::runtime(table_struct), fmt::arg("axes", axes),
                                 fmt::arg("settings", join(assumed, ", ")), fmt::arg("rows", rows));
}

}  // namespace tune
