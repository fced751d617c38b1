// Carries JSON values into the expression language and its results back.
#include "plugins/kernel/formula.hpp"

#include "base/error.hpp"
#include "base/expression/operations.hpp"
#include "base/expression/program.hpp"
#include "base/text.hpp"

namespace kernel {
namespace {

namespace expression = tune::expression;
using expression::Kind;
using expression::Value;

// Integers go up to 2^53, as far as a double holds them all.
double number_in(const Value& value) {
  if (std::isfinite(value.number())) return value.number() + 0.0;  // The sum has no negative zero.
  if (!value.is_number())
    throw tune::InputError("it gives {}, not a number", value.kind() == Kind::text ? "text" : "a list");
  const auto is = [&](double number) { return expression::equal(value, Value::real(number)); };
  if (is(Value::exact_limit)) return Value::exact_limit;
  if (is(-Value::exact_limit)) return -Value::exact_limit;
  throw tune::InputError("it gives too large a number");
}

// NOLINTBEGIN(misc-no-recursion): the readers of files and of expressions bound the nesting of lists.
Value from_json(const Json& given) {
  const Json& json = common::without_spelling(given);
  if (json.is_boolean()) return Value::boolean(json.get<bool>());
  if (json.is_number_integer()) return Value::integer(json.get<std::int64_t>());
  if (json.is_number()) return Value::real(json.get<double>());
  if (!json.is_array()) return Value::text(common::plain_text(json));
  std::vector<Value> items;
  for (const Json& item : json) items.push_back(from_json(item));
  return Value::list(std::move(items));
}

Json to_json(const Value& value) {
  if (value.kind() == Kind::text) return value.text();
  if (value.kind() == Kind::list) {
    Json items = Json::array();
    for (const Value& item : value.items()) items.push_back(to_json(item));
    return items;
  }
  const double number = number_in(value);
  if (value.kind() == Kind::boolean) return number != 0;
  if (value.kind() == Kind::real) return value.number();
  return static_cast<std::int64_t>(number);
}
// NOLINTEND(misc-no-recursion)

expression::Scope scope_of(const Json& names) {
  expression::Scope scope;
  for (const auto& name : names.items()) scope.try_emplace(name.key(), from_json(name.value()));
  return scope;
}

template <class Body>
auto quoting(const std::string& text, Body body) {
  try {
    return body();
  } catch (const tune::InputError& error) {
    common::reject("in the expression \"{}\": {}", tune::printable(tune::shorten(text, 200)), error.what());
  }
}

}  // namespace

Formula::Formula(const std::string& text)
    : expression_(quoting(text, [&] { return expression::Expression(text); })) {}

Json Formula::evaluate(const Json& names) const {
  return quoting(expression_.text(),
                 [&] { return to_json(expression::evaluate(expression_, scope_of(names))); });
}

std::int64_t Formula::count(const Json& names, std::int64_t least) const {
  return quoting(expression_.text(), [&] {
    const double number = number_in(expression::evaluate(expression_, scope_of(names)));
    if (number != std::floor(number) || number < static_cast<double>(least))
      throw tune::InputError("it gives {}, not a whole number from {} up; ceil(a / b) rounds up", number,
                             least);
    if (number > Value::exact_limit) throw tune::InputError("it gives too large a number");
    return static_cast<std::int64_t>(number);
  });
}

void Formula::for_each_element(const Json& names, std::size_t elements,
                               const std::function<void(std::size_t, double)>& store) const {
  quoting(expression_.text(), [&] {
    expression::Scope scope = scope_of(names);
    scope.insert_or_assign("i", expression::Variable{0});
    expression::Program program(1);
    const expression::Compiled compiled = program.add(expression_, scope);
    expression::Evaluation evaluation(program);
    for (std::size_t i = 0; i < elements; ++i) {
      evaluation.set(0, Value::integer(static_cast<std::int64_t>(i)));
      const Value& element = evaluation.value(compiled);
      if (element.is_error()) compiled.fail(element);
      store(i, number_in(element));
    }
  });
}

void Formula::add_names(common::Names& names) const {
  names.merge(expression_.names());
}

std::string Formula::text_with(const Json& constants) const {
  const std::string& text = expression_.text();
  std::string result;
  std::size_t copied = 0;
  // Names are among the nodes in the order of the text.
  for (const expression::Node& node : expression_.nodes()) {
    if (node.op != expression::Op::name || !constants.contains(node.name)) continue;
    result += text.substr(copied, node.position - copied);
    result += "(" + common::without_spelling(constants[node.name]).dump() + ")";
    copied = node.position + node.name.size();
  }
  return result + text.substr(copied);
}

}  // namespace kernel
