// Cuts a plugin's declared variants down to what the machine can run and the user asked for.
#include "tuner/setup/narrowing.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "results/compare/recorded_values.hpp"
#include "results/records/backends.hpp"
#include "tuner/setup/problems.hpp"

namespace tune {
namespace {

using Variants = std::vector<VariantInfo>;

constexpr std::array gpu_limit_names{"compute_capability",
                                     "multiprocessors",
                                     "warp_size",
                                     "max_threads_per_block",
                                     "max_shared_bytes_per_block",
                                     "max_shared_bytes_opt_in",
                                     "max_registers_per_block"};

// Backend and variant narrow like parameters that have one value in each variant.
std::optional<Parameter> parameter_in(const VariantInfo& variant, const std::string& name) {
  if (name == "backend") return Parameter{name, {variant.backend}, "", false};
  if (name == "variant") return Parameter{name, {variant.name}, "", false};
  const auto found = std::ranges::find(variant.parameters, name, &Parameter::name);
  return found != variant.parameters.end() ? std::optional(*found) : std::nullopt;
}

// The declared value that `text` stands for. Type, spelling and case matter only where they tell two apart.
std::optional<Value> match(const Parameter& parameter, const Assignment& given, const std::string& text) {
  const Value typed = given.typed(text);
  const std::array<std::function<bool(const Value&)>, 4> tests{
      [&](const Value& value) { return value == typed; },
      [&](const Value& value) { return to_string(value) == text; },
      [&](const Value& value) { return may_mean(text, value) || recorded_alike(value, typed); },
      [&](const Value& value) { return lower_case(to_string(value)) == lower_case(text); }};
  for (const auto& test : tests) {
    const auto found = std::ranges::find_if(parameter.values, test);
    if (found != parameter.values.end()) return *found;
  }
  return std::nullopt;
}

// Its commas may belong to one value, as in -Wl,--relax. Pieces that are all values of their own stay apart.
Assignment with_commas_restored(const Variants& declared, Assignment given) {
  const auto is_declared = [&](const std::string& text) {
    return std::ranges::any_of(declared, [&](const VariantInfo& variant) {
      const std::optional<Parameter> parameter = parameter_in(variant, given.name);
      return parameter && match(*parameter, given, text);
    });
  };
  if (given.has_types || std::ranges::all_of(given.values, is_declared)) return given;
  if (const std::string whole = join(given.values, ","); is_declared(whole)) given.values = {whole};
  return given;
}

void require_known_name(const Environment& environment, const Variants& declared, const Assignment& given) {
  std::set<std::string> names{"backend", "variant"};
  for (const VariantInfo& variant : declared) {
    for (const Parameter& parameter : variant.parameters) names.insert(parameter.name);
  }
  if (names.contains(given.name)) return;
  if (std::ranges::count(environment.plugin.settings, given.name, &Setting::name) > 0) {
    throw InputError("{}: {} is a setting of the problem, not a parameter; use --set or [problem]",
                     given.origin, given.name);
  }
  throw InputError("{}: {}", given.origin,
                   unknown_name("parameter", given.name, {names.begin(), names.end()}));
}

// Each value must exist in some variant; a backend or variant must also be one that runs here.
void require_known_value(const Environment& environment, const Variants& declared, const Assignment& given,
                         const std::string& text) {
  std::set<Value> known;
  bool exists = false;
  for (const VariantInfo& variant : declared) {
    const auto parameter = parameter_in(variant, given.name);
    if (!parameter) continue;
    known.insert(parameter->values.begin(), parameter->values.end());
    if (!match(*parameter, given, text)) continue;
    if (environment.gpu || !backend_traits(variant.backend).has_device ||
        (given.name != "backend" && given.name != "variant"))
      return;
    exists = true;
  }
  if (exists ||
      (given.name == "backend" && backend_traits(lower_case(text)).has_device && !environment.gpu)) {
    throw InputError("{}: the {} {} cannot run here: {}", given.origin, given.name, text,
                     environment.no_gpu_reason);
  }
  std::vector<std::string> names;
  names.reserve(known.size());
  for (const Value& value : known) names.push_back(to_string(value));
  if (!as_number(*known.begin()))
    throw InputError("{}: {}", given.origin, unknown_name(given.name, text, names));
  throw InputError("{}: {} cannot be '{}'; the plugin offers {}", given.origin, given.name, shorten(text, 80),
                   shorten(join(names, ", "), 300));
}

// False if none of the values is left. The declared default stays the default if it is among them.
bool narrow(VariantInfo& variant, const Assignment& given) {
  const auto parameter = parameter_in(variant, given.name);
  if (!parameter) return true;
  std::vector<Value> kept;
  for (const std::string& text : given.values) {
    const auto value = match(*parameter, given, text);
    if (!value || std::ranges::find(kept, *value) != kept.end()) continue;
    kept.insert(*value == parameter->values.front() ? kept.begin() : kept.end(), *value);
  }
  // A parameter that was found in a program is searched against the program's own choice.
  const Value& first = parameter->values.front();
  if (variant.finds_parameters && kept.size() > 1 && kept.front() != first) kept.insert(kept.begin(), first);
  const auto own = std::ranges::find(variant.parameters, given.name, &Parameter::name);
  if (own != variant.parameters.end()) own->values = kept;
  return !kept.empty();
}

}  // namespace

std::vector<Assignment> assignments_of(const Configuration& config, const std::string& origin) {
  std::vector<Assignment> all{{"backend", {config.backend}, origin, {}},
                              {"variant", {config.variant}, origin, {}}};
  for (const auto& [name, value] : config.parameters) all.push_back(assignment_of(name, value, origin));
  return all;
}

Space narrowed_space(const Environment& environment, const Options& options, const Declaration& declaration,
                     const Values& settings, std::vector<std::string>& notes) {
  const Variants declared = with_spellings(declaration.variants, environment.plugin, settings);
  if (declared.empty())
    throw InputError("the plugin {} declares no variant for this problem", environment.plugin.name);
  Variants variants = declared;
  for (const Assignment& given : standing(options.parameters)) {
    const Assignment assignment = with_commas_restored(declared, given);
    require_known_name(environment, declared, assignment);
    for (const std::string& text : assignment.values)
      require_known_value(environment, declared, assignment, text);
    for (VariantInfo& variant : std::exchange(variants, {})) {
      if (narrow(variant, assignment)) variants.push_back(std::move(variant));
    }
    if (variants.empty()) {
      throw InputError("{}: no variant has {}={} together with the values asked for before",
                       assignment.origin, assignment.name, join(assignment.values, ","));
    }
  }
  if (!environment.gpu && std::erase_if(variants, [](const VariantInfo& variant) {
                            return backend_traits(variant.backend).has_device;
                          }) > 0) {
    if (variants.empty())
      throw InputError("there are only cuda variants to try, and they cannot run here: {}",
                       environment.no_gpu_reason);
    notes.push_back("the cuda backend is left out: " + environment.no_gpu_reason);
  }

  ConstraintScope scope = constraint_scope(environment, declared, settings);
  return {variants, options.constraints, scope.constants, std::move(scope.parameters)};
}

ConstraintScope constraint_scope(const Environment& environment, const std::vector<VariantInfo>& declared,
                                 const Values& settings) {
  ConstraintScope scope{.constants = settings};
  scope.constants.emplace("cores", std::int64_t{environment.cpu.cores});
  for (const VariantInfo& variant : declared)
    scope.parameters.insert(scope.parameters.end(), variant.parameters.begin(), variant.parameters.end());
  // Without a GPU, a constraint that names one of its limits does not apply.
  for (const char* name : gpu_limit_names) scope.parameters.push_back({name, {std::int64_t{0}}, "", false});
  if (environment.gpu) scope.constants.insert(environment.gpu->limits.begin(), environment.gpu->limits.end());
  return scope;
}

}  // namespace tune
