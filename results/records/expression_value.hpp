// Hands the value of a setting or a parameter to the expression language.
#pragma once

#include "base/expression/value.hpp"
#include "results/records/value.hpp"

namespace tune {

inline expression::Value expression_value(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return expression::Value::integer(*integer);
  if (const auto* real = std::get_if<double>(&value)) return expression::Value::real(*real);
  if (const auto* truth = std::get_if<bool>(&value)) return expression::Value::boolean(*truth);
  return expression::Value::text(std::get<std::string>(value));
}

}  // namespace tune
