// Gathers a run's constraints and conditions, without the texts that may be secrets.
#include "tuner/setup/recorded_rules.hpp"

#include <algorithm>
#include <set>

#include "base/lists.hpp"
#include "base/secrets.hpp"
#include "results/store/description.hpp"
#include "results/store/identity.hpp"

namespace tune {
namespace {

VariantRules rules_of_variant(const VariantInfo& variant, bool with_values) {
  VariantRules rules{.backend = variant.backend, .name = variant.name, .constraints = variant.constraints};
  for (const Parameter& parameter : variant.parameters) {
    ParameterRules own{.name = parameter.name, .condition = parameter.condition};
    if (with_values) own.values = parameter.values;
    rules.parameters.push_back(std::move(own));
  }
  return rules;
}

// Those of this machine's run, or else of another machine's.
void inherit_constraints(const Options& options, const Header& header, SpaceRules& rules) {
  const Run* model = nullptr;
  for (const Run& earlier : options.earlier) {
    if (!earlier.summary || !earlier.summary->rules || !same_problem(earlier.header, header)) continue;
    if (model == nullptr || same_machine(earlier.header, header)) model = &earlier;
  }
  if (model == nullptr) return;
  rules.file_constraints = model->summary->rules->file_constraints;
  rules.flag_constraints = model->summary->rules->flag_constraints;
}

// A text that the run file holds anyway stays. One that a private setting or a secret variable holds does
// not.
void hide_secrets(const Options& options, const Declaration& declaration, const Header& header,
                  SpaceRules& rules) {
  std::set<std::string> stored;
  for (const auto& [name, value] : header.problem) stored.insert(to_string(value));
  for (const VariantInfo& variant : declaration.variants) {
    stored.insert({variant.backend, variant.name});
    for (const Parameter& parameter : variant.parameters) {
      for (const Value& value : parameter.values) stored.insert(to_string(value));
    }
  }
  const bool has_private_setting = std::ranges::any_of(header.changed_settings, [&](const std::string& name) {
    return is_text_digest(header.problem.at(name));
  });
  const auto hide = [&](const std::string& text) {
    if (text.empty() || stored.contains(text)) return text;
    const auto sets_a_variable_to_it = [&](const Assignment& setting) {
      return setting.json.find(":\"" + text + "\"") != std::string::npos;
    };
    if (std::ranges::any_of(options.settings, sets_a_variable_to_it)) return text_digest(text);
    // It may be another value of that setting, such as the password of another account.
    if (has_private_setting || may_hold_secret("", text)) return text_digest(text);
    return text;
  };
  for (std::string* expression : expressions_in(rules)) replace_quoted_texts(*expression, hide);
}

}  // namespace

SpaceRules recorded_rules(const Environment& environment, const Options& options,
                          const Declaration& declaration, const Header& header) {
  SpaceRules rules;
  for (const VariantInfo& variant : declaration.variants)
    rules.variants.push_back(rules_of_variant(variant, !environment.plugin.space_from_file()));
  for (const Constraint& constraint : options.constraints) {
    const bool is_flag = constraint.origin.starts_with("--");
    append_new(is_flag ? rules.flag_constraints : rules.file_constraints, {constraint.text});
  }
  if (options.reuse == Reuse::always) inherit_constraints(options, header, rules);
  if (options.unapplied_constraints) {
    rules.file_constraints.clear();
    for (const Constraint& constraint : *options.unapplied_constraints)
      append_new(rules.file_constraints, {constraint.text});
  }
  if (environment.gpu) {
    rules.gpu_name = environment.gpu->name;
    rules.gpu_limits = environment.gpu->limits;
  }
  hide_secrets(options, declaration, header, rules);
  return rules;
}

}  // namespace tune
