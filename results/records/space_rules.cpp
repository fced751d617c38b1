// Finds a run's expressions, and the quoted texts in them.
#include "results/records/space_rules.hpp"

#include <algorithm>

namespace tune {

std::vector<std::string*> expressions_in(SpaceRules& rules) {
  std::vector<std::string*> expressions;
  for (VariantRules& variant : rules.variants) {
    for (ParameterRules& parameter : variant.parameters) {
      if (!parameter.condition.empty()) expressions.push_back(&parameter.condition);
    }
    for (std::string& constraint : variant.constraints) expressions.push_back(&constraint);
  }
  for (std::string& constraint : rules.file_constraints) expressions.push_back(&constraint);
  for (std::string& constraint : rules.flag_constraints) expressions.push_back(&constraint);
  return expressions;
}

// The language has no escapes, so a text ends at the next quote of its kind.
void replace_quoted_texts(std::string& expression,
                          const std::function<std::string(const std::string&)>& replace) {
  std::size_t opening = expression.find_first_of("'\"");
  while (opening != std::string::npos) {
    const std::size_t start = opening + 1;
    const std::size_t closing = std::min(expression.find(expression[opening], start), expression.size());
    const std::string text = replace(expression.substr(start, closing - start));
    expression.replace(start, closing - start, text);
    opening = expression.find_first_of("'\"", start + text.size() + 1);
  }
}

}  // namespace tune
