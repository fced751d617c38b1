// Gives each name in a recorded rule its meaning, in the order that tuner/space/rules.cpp does.
#include "results/formats/export_rules.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/expression/program.hpp"
#include "results/records/expression_value.hpp"
#include "results/store/description.hpp"

namespace tune {
namespace {

// Null if this release cannot parse it.
std::optional<std::set<std::string>> names_in_rule(const std::string& text) {
  try {
    return expression::Expression(text).names();
  } catch (const InputError&) {
    return std::nullopt;
  }
}

bool quotes_a_digest(std::string text) {
  bool found = false;
  replace_quoted_texts(text, [&](const std::string& quoted) {
    found = found || is_text_digest(quoted);
    return quoted;
  });
  return found;
}

bool holds_true_value(const Header& header, const std::string& name) {
  return !is_text_digest(header.problem.at(name)) && std::ranges::count(header.path_settings, name) == 0;
}

bool declares_parameter(const VariantRules* variant, const std::string& name) {
  return variant != nullptr && std::ranges::count(variant->parameters, name, &ParameterRules::name) > 0;
}

// False if the name has no value for this configuration and machine.
bool bind_name(const std::string& name, const SeriesEvidence& source, const RuleContext& context,
               BoundRule& bound) {
  const Configuration& config = context.config;
  Values& constants = bound.rule.constants;
  if (name == "backend" || name == "variant") {
    constants[name] = name == "backend" ? config.backend : config.variant;
    return true;
  }
  if (const auto parameter = config.parameters.find(name); parameter != config.parameters.end()) {
    constants.insert(*parameter);
    return true;
  }
  if (declares_parameter(variant_rules_of(source, config), name)) return false;
  if (source.header().problem.contains(name)) {
    bound.is_readable = bound.is_readable && holds_true_value(source.header(), name);
    if (std::ranges::count(context.settings, name, &ExportSetting::name) > 0) {
      bound.open_names.insert(name);
    } else {
      constants[name] = source.header().problem.at(name);
    }
    return true;
  }
  const Values limits = gpu_limits_of(context.machine);
  if (name == cores_name || (name == capability_name && context.leaves_capability_open)) {
    bound.open_names.insert(name);
    return true;
  }
  const auto limit = limits.find(name);
  if (limit != limits.end()) constants.insert(*limit);
  return limit != limits.end();
}

// Null if it does not apply.
std::optional<BoundRule> bind_rule(const std::string& text, const SeriesEvidence& source,
                                   const RuleContext& context) {
  BoundRule bound{.rule = {.text = text}, .is_readable = !quotes_a_digest(text)};
  const std::optional<std::set<std::string>> names = names_in_rule(text);
  if (!names) {
    bound.is_readable = false;
    for (const ExportSetting& setting : context.settings) bound.open_names.insert(setting.name);
    return bound;
  }
  for (const std::string& name : *names) {
    if (!bind_name(name, source, context, bound)) return std::nullopt;
  }
  return bound;
}

}  // namespace

const VariantRules* variant_rules_of(const SeriesEvidence& source, const Configuration& config) {
  if (!source.rules) return nullptr;
  for (const VariantRules& variant : source.rules->variants) {
    if (variant.backend == config.backend && variant.name == config.variant) return &variant;
  }
  return nullptr;
}

std::vector<BoundRule> user_rules(const SeriesEvidence& source, const std::vector<std::string>& constraints,
                                  const RuleContext& context) {
  std::vector<BoundRule> rules;
  for (const std::string& text : constraints) {
    if (std::optional<BoundRule> bound = bind_rule(text, source, context)) rules.push_back(std::move(*bound));
  }
  return rules;
}

std::vector<BoundRule> plugin_rules(const SeriesEvidence& source, const RuleContext& context) {
  const VariantRules* variant = variant_rules_of(source, context.config);
  if (variant == nullptr) return {};
  std::vector<BoundRule> rules = user_rules(source, variant->constraints, context);
  for (const ParameterRules& parameter : variant->parameters) {
    if (parameter.condition.empty()) continue;
    std::optional<BoundRule> bound = bind_rule(parameter.condition, source, context);
    // A condition that does not apply is false.
    if (!bound) bound = BoundRule{.rule = {.text = "False"}};
    bound->rule.must_hold = context.config.parameters.contains(parameter.name);
    rules.push_back(std::move(*bound));
  }
  return rules;
}

bool is_broken_at(const BoundRule& bound, const SeriesEvidence& series) {
  if (!bound.is_readable) return false;
  Values values = bound.rule.constants;
  values.insert(series.header().problem.begin(), series.header().problem.end());
  values.emplace(cores_name, std::int64_t{series.header().cpu.cores});
  values.merge(gpu_limits_of(series));
  expression::Scope scope;
  for (const auto& [name, value] : values) scope.try_emplace(name, expression_value(value));
  try {
    return evaluate(expression::Expression(bound.rule.text), scope).is_true() != bound.rule.must_hold;
  } catch (const InputError&) {
    return bound.rule.must_hold;  // Undefined arithmetic is false.
  }
}

std::set<std::string> constrained_settings(const SeriesEvidence& series) {
  if (!series.rules) return {};
  std::set<std::string> names;
  SpaceRules rules = *series.rules;
  for (const std::string* text : expressions_in(rules))
    names.merge(names_in_rule(*text).value_or(std::set<std::string>()));
  std::erase_if(names, [&](const std::string& name) {
    return !series.header().problem.contains(name) || !holds_true_value(series.header(), name);
  });
  return names;
}

}  // namespace tune
