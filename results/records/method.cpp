// The fields of the way of timing.
#include "results/records/method.hpp"

#include "base/units.hpp"

namespace tune {
namespace {

MethodField switch_field(const char* flag, bool on, const char* label) {
  if (on) return {.flag = flag, .value = "on", .label = label};
  return {.flag = flag, .value = "off"};
}

}  // namespace

std::vector<MethodField> method_fields(const Method& method, Objective objective) {
  MethodField limit{.flag = "--max-memory", .value = "not given"};
  if (method.max_memory_bytes) {
    limit.value = std::to_string(*method.max_memory_bytes);
    limit.label = "within " + format_bytes(*method.max_memory_bytes);
  }
  MethodField goal{.flag = "--objective", .value = std::string(name_of(objective))};
  if (objective != Objective::time) goal.label = "least " + goal.value;
  return {switch_field("--warm-cache", method.warm_cache, "warm cache"),
          switch_field("--with-transfers", method.with_transfers, "with transfers"), limit, goal};
}

std::vector<std::string> method_flags(const Method& method, Objective objective) {
  std::vector<std::string> flags;
  for (const MethodField& field : method_fields(method, objective)) {
    if (field.label.empty()) continue;
    flags.push_back(field.flag);
    if (field.value != "on") flags.push_back(field.value);
  }
  return flags;
}

}  // namespace tune
