// Writes export tables as a C++17 header that includes nothing.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "results/formats/export_table.hpp"

namespace tune {
namespace {

// C++'s, and the two macros that GCC defines without a reserved name. Each stands between spaces.
constexpr std::string_view keywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t"
    " class compl concept const const_cast consteval constexpr constinit continue co_await co_return co_yield"
    " decltype default delete do double dynamic_cast else enum explicit export extern false float for friend"
    " goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private"
    " protected public register reinterpret_cast requires return short signed sizeof static static_assert"
    " static_cast struct switch template this thread_local throw true try typedef typeid typename union"
    " unsigned using virtual void volatile wchar_t while xor xor_eq linux unix ";

// Several headers may meet in one file.
constexpr std::string_view helpers = R"(#ifndef TRUETUNE_WINNERS_HELPERS_1
#define TRUETUNE_WINNERS_HELPERS_1
namespace tuned::detail_1 {

template <int Value>
struct Index {
  static constexpr int value = Value;
  constexpr operator int() const { return Value; }
};

template <int Count, int Next = 0, class Function>
constexpr decltype(auto) dispatch(int index, Function& function) {
  if constexpr (Next + 1 < Count) {
    if (index != Next) return dispatch<Count, Next + 1>(index, function);
  }
  return function(Index<Next>{});
}

constexpr bool equal(const char* a, const char* b) {
  if (a == nullptr || b == nullptr) return false;
  while (*a != '\0' && *a == *b) {
    ++a;
    ++b;
  }
  return *a == *b;
}

// Distances multiply. No ratio of sizes outweighs a text that differs.
constexpr double distance(double a, double b) {
  if (a == b) return 1;
  const double larger = a > b ? a : b;
  const double smaller = a > b ? b : a;
  if (smaller <= 0) return 2 + (larger - smaller);
  return larger / smaller;
}
constexpr double distance(const char* a, const char* b) { return equal(a, b) ? 1 : 1e30; }

// 0 for the device's own row, 1 for its compute capability's, 2 for any machine's, and 3 for another's.
constexpr int tier(const char* row_device, int row_capability, const char* device, int capability) {
  if (*row_device != '\0') return equal(row_device, device) ? 0 : 3;
  if (row_capability == 0) return 2;
  return row_capability == capability ? 1 : 3;
}

}  // namespace tuned::detail_1
#endif
)";

constexpr std::string_view workload = R"(
#ifndef TRUETUNE_WINNERS_{name}
#define TRUETUNE_WINNERS_{name}
namespace tuned::{name} {{

// A parameter that a winner does not have is 0, false or "".
struct Config {{
  const char* backend;
  const char* variant;
{fields}}};

inline constexpr Config configs[] = {{
{configs}}};
inline constexpr int config_count = {count};

struct Row {{
  const char* device;
  int compute_capability;
{axis_fields}  int config;
}};

inline constexpr Row rows[] = {{
{rows}}};

// `device` is cudaDeviceProp::name or the CPU's model; `compute_capability` is 90 for 9.0, and 0 for a CPU.
constexpr int index_for(const char* device, int compute_capability{parameters}) {{
  int best = 0;
  int best_tier = 3;
  double least = 0;
  for (const Row& row : rows) {{
    const int tier = detail_1::tier(row.device, row.compute_capability, device, compute_capability);
    const double distance = 1{distances};
    if (tier > best_tier || (tier == best_tier && distance >= least)) continue;
    best = row.config;
    best_tier = tier;
    least = distance;
  }}
  return best;
}}

constexpr const Config& lookup(const char* device, int compute_capability{parameters}) {{
  return configs[index_for(device, compute_capability{arguments})];
}}

// Calls function(i), where decltype(i)::value is `index` as a constant, for template arguments.
template <class Function>
constexpr decltype(auto) dispatch(int index, Function&& function) {{
  return detail_1::dispatch<config_count>(index, function);
}}

}}  // namespace tuned::{name}
#endif
)";

bool is_keyword(const std::string& name) {
  return keywords.find(" " + name + " ") != std::string_view::npos;
}

// A C++ name like `name` that is not yet `taken`, and then is.
std::string identifier(std::string name, std::set<std::string>& taken) {
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0) name.insert(0, "x");
  while (is_keyword(name) || taken.contains(name)) name += '_';
  taken.insert(name);
  return name;
}

std::string literal(const Value& value) {
  if (value == Value(INT64_MIN)) return "-9223372036854775807 - 1";
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return to_string(value);
  std::string quoted = "\"";
  for (const unsigned char c : *text) {
    const bool plain = c >= ' ' && c < 0x7F && c != '"' && c != '\\' && c != '?';
    if (plain) {
      quoted += static_cast<char>(c);
    } else {
      quoted += fmt::format("\\{:03o}", c);
    }
  }
  return quoted + '"';
}

const char* field_type(const ExportTable& table, const std::string& name) {
  const Value& type = table.fields.at(name);
  if (std::holds_alternative<std::string>(type)) return "const char*";
  if (std::holds_alternative<bool>(type)) return "bool";
  if (std::holds_alternative<double>(type)) return "double";
  const bool is_wide = std::ranges::any_of(table.configs, [&](const Configuration& config) {
    return std::abs(as_number(config.parameters.at(name)).value_or(0)) > INT32_MAX;
  });
  return is_wide ? "long long" : "int";
}

std::string workload_text(const ExportTable& table, const std::string& name) {
  std::map<std::string, std::string> parts;
  std::set<std::string> taken{"backend", "variant", "Config"};
  for (const auto& field : table.fields)
    parts["fields"] +=
        fmt::format("  {} {};\n", field_type(table, field.first), identifier(field.first, taken));
  taken = {"device", "compute_capability", "config", "configs", "Row",      "row",      "rows",
           "best",   "best_tier",          "least",  "tier",    "distance", "detail_1", "index_for"};
  for (const auto& [setting, type] : table.axes) {
    const std::string axis = identifier(setting, taken);
    const char* kind = as_number(type) ? "double" : "const char*";
    parts["axis_fields"] += fmt::format("  {} {};\n", kind, axis);
    parts["parameters"] += fmt::format(", {} {}", kind, axis);
    parts["arguments"] += ", " + axis;
    parts["distances"] += fmt::format(" * detail_1::distance(row.{0}, {0})", axis);
  }
  for (const Configuration& config : table.configs) {
    std::vector<std::string> values{literal(config.backend), literal(config.variant)};
    for (const auto& parameter : config.parameters) values.push_back(literal(parameter.second));
    parts["configs"] += "    {" + join(values, ", ") + "},\n";
  }
  for (const ExportRow& row : table.rows) {
    std::vector<std::string> values{literal(row.device), std::to_string(row.compute_capability)};
    for (const Value& size : row.sizes)
      values.push_back(literal(as_number(size) ? Value(*as_number(size)) : size));
    parts["rows"] += fmt::format("    {{{}, {}}},\n", join(values, ", "), row.config);
  }
  const auto part = [&](const char* key) { return fmt::arg(key, parts[key]); };
  return fmt::format(fmt::runtime(workload), fmt::arg("name", name), fmt::arg("count", table.configs.size()),
                     part("fields"), part("configs"), part("axis_fields"), part("rows"), part("parameters"),
                     part("arguments"), part("distances"));
}

}  // namespace

std::string winners_header(const std::vector<ExportTable>& all) {
  std::string text = "// Checked winners, from tune export. C++17; it includes nothing.\n//\n";
  for (const std::string_view line : lookup_rule) text += fmt::format("// {}\n", line);
  text += helpers;
  std::set<std::string> taken{"detail_1"};
  for (const ExportTable& table : all) text += workload_text(table, identifier(table.name, taken));
  return text;
}

}  // namespace tune
