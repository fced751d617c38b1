// Computes what is constant in a rule with the evaluator's own operations, and writes the rest as calls.
// Lists are taken apart here, so that the header needs none. Errors are values there as they are here, so it
// can compute both branches of a choice and still give what Python's short circuits give.
#include "results/formats/rule_code.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/expression/big_integer.hpp"
#include "base/expression/expression.hpp"
#include "base/expression/operations.hpp"
#include "base/text.hpp"
#include "results/formats/cpp_text.hpp"
#include "results/records/expression_value.hpp"

namespace tune::expression {
namespace {

constexpr std::int64_t max_translation_steps = 100'000;
constexpr std::size_t max_code_bytes = 128 << 10;
constexpr int max_code_nesting = 200;  // Clang allows 256.
constexpr double max_header_integer = 0x1p126;

struct Untranslatable {};

// NOLINTBEGIN(misc-no-recursion): the parser bounds the depth of an expression and of its lists.

// What a node stands for: a constant, a list of known length that is not constant, or else code.
struct Term {
  std::optional<Value> constant;
  std::string code;
  bool is_open_list = false;
  std::vector<Term> items;
  std::vector<std::string> computed;  // The code that making the list runs. An error in any is the list's.

  [[nodiscard]] bool is_list() const { return is_open_list || (constant && constant->kind() == Kind::list); }
  [[nodiscard]] bool is_error() const { return constant && constant->is_error(); }
};

const std::map<Op, std::string_view>& header_functions() {
  static const std::map<Op, std::string_view> functions{{Op::negate, "negate"},
                                                        {Op::logical_not, "is_false"},
                                                        {Op::to_boolean, "is_true"},
                                                        {Op::abs, "magnitude"},
                                                        {Op::ceil, "round_up"},
                                                        {Op::floor, "round_down"},
                                                        {Op::to_integer, "round_to_zero"},
                                                        {Op::to_real, "to_real"},
                                                        {Op::sqrt, "square_root"},
                                                        {Op::log2, "logarithm"},
                                                        {Op::add, "add"},
                                                        {Op::subtract, "subtract"},
                                                        {Op::multiply, "multiply"},
                                                        {Op::divide, "divide"},
                                                        {Op::floor_divide, "floor_divide"},
                                                        {Op::modulo, "modulo"},
                                                        {Op::power, "power"},
                                                        {Op::shift_left, "shift_left"},
                                                        {Op::shift_right, "shift_right"},
                                                        {Op::bit_and, "bits_in_both"},
                                                        {Op::bit_or, "bits_in_either"},
                                                        {Op::bit_xor, "bits_in_one"},
                                                        {Op::round, "round_to_even"},
                                                        {Op::min, "smaller"},
                                                        {Op::max, "larger"},
                                                        {Op::less, "less"},
                                                        {Op::less_equal, "less_equal"},
                                                        {Op::greater, "greater"},
                                                        {Op::greater_equal, "greater_equal"},
                                                        {Op::equal, "equal"},
                                                        {Op::not_equal, "not_equal"},
                                                        {Op::logical_and, "both"},
                                                        {Op::logical_or, "either"},
                                                        {Op::conditional, "choose"}};
  return functions;
}

std::string constant_code(const Value& value) {
  switch (value.kind()) {
    case Kind::boolean:
    case Kind::integer:
      return lookup_value_code(static_cast<std::int64_t>(value.number()));
    case Kind::real:
      return lookup_value_code(value.number());
    case Kind::text:
      return lookup_value_code(value.text());
    case Kind::big_integer: {
      if (std::abs(to_double(value)) >= max_header_integer) throw Untranslatable();
      const Value base = Value::integer(std::int64_t{1} << 48);
      return fmt::format("add(multiply({}, {}), {})", constant_code(apply(Op::floor_divide, value, base, 0)),
                         constant_code(base), constant_code(apply(Op::modulo, value, base, 0)));
    }
    case Kind::error:
      return is_undefined_arithmetic(value.error()) ? "undefined()" : "unknown()";
    default:
      throw Untranslatable();
  }
}

std::string scalar_code(const Term& term) {
  if (term.is_open_list) throw Untranslatable();
  return term.constant ? constant_code(*term.constant) : term.code;
}

Term call_term(std::string_view function, const std::vector<std::string>& arguments) {
  Term term{.code = fmt::format("{}({})", function, join(arguments, ", "))};
  if (term.code.size() > max_code_bytes) throw Untranslatable();
  return term;
}

std::vector<std::string> scalar_codes(const std::vector<Term>& terms) {
  std::vector<std::string> codes;
  std::ranges::transform(terms, std::back_inserter(codes), scalar_code);
  return codes;
}

std::string array_code(const std::vector<std::string>& items) {
  return "{" + join(items, ", ") + "}";
}

// Of anything but lists that are not constant. A unary operation has one operand.
Term operation_term(Op op, const std::vector<Term>& operands) {
  if (std::ranges::all_of(operands, [](const Term& term) { return term.constant.has_value(); }))
    return {.constant = apply(op, *operands.front().constant, *operands.back().constant, 0)};
  const auto function = header_functions().find(op);
  if (function == header_functions().end()) throw Untranslatable();
  return call_term(function->second, scalar_codes(operands));
}

std::vector<Term> items_of(const Term& list) {
  if (list.is_open_list) return list.items;
  if (!list.is_list()) throw Untranslatable();
  std::vector<Term> items;
  for (const Value& item : list.constant->items()) items.push_back({.constant = item});
  return items;
}

// What must be free of errors for all of `terms` to be.
std::vector<std::string> computed_by(const std::vector<Term>& terms) {
  std::vector<std::string> computed;
  for (const Term& term : terms) {
    computed.insert(computed.end(), term.computed.begin(), term.computed.end());
    if (!term.code.empty()) computed.push_back(term.code);
  }
  return computed;
}

Term list_term(std::vector<Term> items, std::vector<std::string> computed) {
  if (const auto error = std::ranges::find_if(items, &Term::is_error); error != items.end()) return *error;
  std::ranges::move(computed_by(items), std::back_inserter(computed));
  if (!computed.empty())
    return {.is_open_list = true, .items = std::move(items), .computed = std::move(computed)};
  std::vector<Value> values;
  values.reserve(items.size());
  for (const Term& item : items) values.push_back(*item.constant);
  return {.constant = Value::list(std::move(values))};
}

// These two leave their operands' errors to the caller.
Term equality_term(const Term& left, const Term& right) {
  if (!left.is_list() && !right.is_list()) return operation_term(Op::equal, {left, right});
  if (left.is_list() != right.is_list()) return {.constant = Value::boolean(false)};
  const std::vector<Term> ours = items_of(left);
  const std::vector<Term> theirs = items_of(right);
  if (ours.size() != theirs.size()) return {.constant = Value::boolean(false)};
  Term all{.constant = Value::boolean(true)};
  for (std::size_t i = 0; i < ours.size(); ++i)
    all = call_term("both", {scalar_code(all), scalar_code(equality_term(ours[i], theirs[i]))});
  return all;
}

Term membership_term(const Term& wanted, const Term& list) {
  const std::vector<Term> items = items_of(list);
  if (items.empty()) return {.constant = Value::boolean(false)};
  if (!wanted.is_list() && std::ranges::none_of(items, &Term::is_list))
    return call_term("is_among", {scalar_code(wanted), array_code(scalar_codes(items))});
  std::vector<std::string> matches;
  matches.reserve(items.size());
  for (const Term& item : items) matches.push_back(scalar_code(equality_term(wanted, item)));
  return call_term("is_among", {"integer(1)", array_code(matches)});
}

Term reduction_term(Op op, const Term& list) {
  // A lone number stands for a list of one.
  if (!list.is_list()) return operation_term(Op::add, {{.constant = Value::integer(0)}, list});
  std::vector<Term> items = items_of(list);
  if (op == Op::add) items.insert(items.begin(), {.constant = Value::integer(0)});
  if (items.empty()) throw Untranslatable();
  Term total = items.front();
  for (std::size_t i = 1; i < items.size(); ++i) total = operation_term(op, {total, items[i]});
  return total;
}

// Null for an operation that takes no list.
std::optional<Term> from_lists(Op op, const Term& left, const Term& right) {
  switch (op) {
    case Op::length:
      return Term{.constant = Value::integer(std::ssize(items_of(left)))};
    case Op::list_min:
      return reduction_term(Op::min, left);
    case Op::list_max:
      return reduction_term(Op::max, left);
    case Op::list_sum:
      return reduction_term(Op::add, left);
    case Op::in:
      return membership_term(left, right);
    case Op::index:
      if (items_of(left).empty()) throw Untranslatable();
      return call_term("item_at", {array_code(scalar_codes(items_of(left))), scalar_code(right)});
    case Op::equal:
      if (!left.is_list() && !right.is_list()) return std::nullopt;
      return equality_term(left, right);
    case Op::not_equal:
      if (!left.is_list() && !right.is_list()) return std::nullopt;
      return operation_term(Op::logical_not, {equality_term(left, right)});
    default:
      return std::nullopt;
  }
}

Term applied_term(Op op, const std::vector<Term>& operands) {
  const Term& left = operands.front();
  const Term& right = operands.back();
  const std::vector<std::string> computed = computed_by(operands);
  if (computed.empty()) return operation_term(op, operands);
  if (left.is_error() || right.is_error()) return left.is_error() ? left : right;
  if (op == Op::to_list && left.is_list()) return left;
  if (op == Op::add && left.is_list() && right.is_list()) {
    std::vector<Term> items = items_of(left);
    std::ranges::move(items_of(right), std::back_inserter(items));
    return {.is_open_list = true, .items = std::move(items), .computed = computed};
  }
  const std::optional<Term> result = from_lists(op, left, right);
  if (!result) return operation_term(op, operands);
  return call_term("unless_failed", {array_code(computed), scalar_code(*result)});
}

class Translator {
 public:
  Translator(const ExportRule& rule, const ExportSettings& settings)
      : expression_(rule.text),
        nodes_(expression_.nodes()),
        constants_(rule.constants),
        settings_(settings) {}

  std::string code() {
    const Term root = term(static_cast<NodeIndex>(nodes_.size() - 1));
    if (root.constant && root.is_list()) return lookup_value_code(root.constant->is_true());
    return scalar_code(root);
  }

 private:
  Term term(NodeIndex index) {
    const Node& node = nodes_[index];
    if (++steps_ > max_translation_steps) throw Untranslatable();
    switch (node.op) {
      case Op::constant:
        return {.constant = node.constant};
      case Op::name:
        return named(node.name);
      case Op::loop_variable:
        return loop_variables_.at(node.loop);
      case Op::logical_and:
      case Op::logical_or:
      case Op::conditional:
        return choice(node);
      case Op::list:
        return list_term(terms(node.operands), {});
      case Op::range:
        return range(node);
      case Op::comprehension:
        return comprehension(node, index);
      case Op::all_of:
      case Op::any_of:
        return all_or_any(node, index);
      case Op::multiply:
        return product(node);
      case Op::in:
        if (nodes_[node.operands.back()].op == Op::range) return in_range(node);
        return applied_term(node.op, terms(node.operands));
      default:
        return applied_term(node.op, terms(node.operands));
    }
  }

  std::vector<Term> terms(const std::vector<NodeIndex>& indices) {
    std::vector<Term> all;
    all.reserve(indices.size());
    for (const NodeIndex index : indices) all.push_back(term(index));
    return all;
  }

  [[nodiscard]] Term named(const std::string& name) const {
    const auto constant = constants_.find(name);
    if (constant != constants_.end()) return {.constant = expression_value(constant->second)};
    return {.code = query_code(name, settings_)};
  }

  Term choice(const Node& node) {
    std::vector<Term> operands{term(node.operands.front())};
    if (operands.front().constant) {
      const std::size_t chosen = chosen_operand(node.op, *operands.front().constant);
      return chosen == 0 ? operands.front() : term(node.operands[chosen]);
    }
    for (std::size_t i = 1; i < node.operands.size(); ++i) operands.push_back(term(node.operands[i]));
    return operation_term(node.op, operands);
  }

  Term range(const Node& node) {
    Term bounds = list_term(terms(node.operands), {});
    if (bounds.is_error()) return bounds;
    if (bounds.is_open_list) throw Untranslatable();
    const std::vector<Value>& given = bounds.constant->items();
    const Value list = make_range(given[0], given[1], given[2], max_translation_steps - steps_);
    if (list.is_error() && list.error() == Error::too_many_steps) throw Untranslatable();
    steps_ += list.weight();
    return {.constant = list};
  }

  // A range of any length can be searched without being listed.
  Term in_range(const Node& node) {
    std::vector<Term> operands = terms(nodes_[node.operands.back()].operands);
    operands.insert(operands.begin(), term(node.operands.front()));
    if (computed_by(operands).empty()) return applied_term(node.op, terms(node.operands));
    return call_term("is_in_range", scalar_codes(operands));
  }

  Term comprehension(const Node& node, NodeIndex index) {
    Term source = term(node.operands[0]);
    if (source.is_error()) return source;
    std::vector<Term> items;
    for (const Term& item : items_of(source)) {
      loop_variables_[index] = item;
      Term condition = term(node.operands[1]);
      if (!condition.constant) throw Untranslatable();
      if (condition.is_error()) return condition;
      if (condition.constant->is_true()) items.push_back(term(node.operands[2]));
    }
    return list_term(std::move(items), source.computed);
  }

  Term all_or_any(const Node& node, NodeIndex index) {
    Term source = term(node.operands[0]);
    if (source.is_error()) return source;
    const bool is_any = node.op == Op::any_of;
    Term result{.constant = Value::boolean(!is_any)};
    for (const Term& item : items_of(source)) {
      loop_variables_[index] = item;
      const std::string condition = scalar_code(term(node.operands[1]));
      const std::string element = scalar_code(term(node.operands[2]));
      const Term counted = call_term("choose", {condition, element, constant_code(Value::boolean(!is_any))});
      result = call_term(is_any ? "either" : "both", {scalar_code(result), counted.code});
    }
    result = operation_term(Op::to_boolean, {result});
    if (source.computed.empty()) return result;
    return call_term("unless_failed", {array_code(source.computed), scalar_code(result)});
  }

  // It may be a list that is repeated many times.
  Term product(const Node& node) {
    Term result = applied_term(node.op, terms(node.operands));
    if (result.constant) steps_ += result.constant->weight();
    return result;
  }

  Expression expression_;
  const std::vector<Node>& nodes_;
  const Values& constants_;
  const ExportSettings& settings_;
  std::map<NodeIndex, Term> loop_variables_;
  std::int64_t steps_ = 0;
};
// NOLINTEND(misc-no-recursion)

// Brackets within quotes count too, which errs on the safe side.
bool nests_too_deeply(const std::string& code) {
  int depth = 0;
  for (const char c : code) {
    if (c == '(') ++depth;
    if (c == ')') --depth;
    if (depth > max_code_nesting) return true;
  }
  return false;
}

}  // namespace
}  // namespace tune::expression

namespace tune {

std::optional<std::string> rule_code(const ExportRule& rule, const ExportSettings& settings) {
  try {
    const std::string code = expression::Translator(rule, settings).code();
    if (expression::nests_too_deeply(code)) return std::nullopt;
    return fmt::format("{}({})", rule.must_hold ? "holds" : "does_not_hold", code);
  } catch (const expression::Untranslatable&) {
    return std::nullopt;
  }
}

std::string query_code(const std::string& name, const ExportSettings& settings) {
  const auto setting = std::ranges::find(settings, name, &ExportSetting::name);
  if (setting != settings.end()) return fmt::format("query.settings[{}]", setting - settings.begin());
  return name == cores_name ? "integer(cores_of(query))" : "integer(query.compute_capability)";
}

}  // namespace tune
