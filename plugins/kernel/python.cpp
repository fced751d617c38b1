// Evaluates Python expressions, and writes them as constraints.
#include "plugins/kernel/python.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace kernel {
namespace {

using common::reject;
using Node = Python::Node;

constexpr std::int64_t max_steps = 2'000'000;
// Integers are held in doubles while they are worked on.
constexpr double largest_exact = 0x1p53;

double number(const Json& value) {
  if (!value.is_number() && !value.is_boolean())
    reject("{} is not a number", common::plain_text(value).substr(0, 40));
  return value.is_boolean() ? static_cast<double>(value.get<bool>()) : value.get<double>();
}

bool truth(const Json& value) {
  return value.is_string()  ? !value.get<std::string>().empty()
         : value.is_array() ? !value.empty()
                            : number(value) != 0;
}

Json result(double value, bool whole) {
  if (!std::isfinite(value) || (whole && std::abs(value) > largest_exact))
    reject("it divides by zero or gives too large a number");
  return whole ? Json(static_cast<std::int64_t>(value)) : Json(value);
}

Json arithmetic(const std::string& op, const Json& left, const Json& right) {
  const double a = number(left);
  const double b = number(right);
  const bool whole = !left.is_number_float() && !right.is_number_float();
  if (op == "+" || op == "-") return result(op == "+" ? a + b : a - b, whole);
  if (op == "*") return result(a * b, whole);
  if (op == "/") return result(a / b, false);
  if (op == "//") return result(std::floor(a / b), whole);
  if (op == "%") return result(a - b * std::floor(a / b), whole);
  if (op == "**") return result(std::pow(a, b), whole && b >= 0);
  return result(std::floor(a * std::pow(2, op == "<<" ? b : -b)), true);
}

bool compares(const std::string& op, const Json& a, const Json& b) {
  if (op.ends_with("in")) {
    if (!b.is_array()) reject("'in' is supported only for lists");
    return (std::ranges::find(b, a) != b.end()) == (op == "in");
  }
  if (op == "==" || op == "!=")
    return (a.is_boolean() || b.is_boolean() ? number(a) == number(b) : a == b) == (op == "==");
  return (op[0] == '<' ? number(a) < number(b) : number(a) > number(b)) ||
         (op.size() == 2 && number(a) == number(b));
}

// NOLINTBEGIN(misc-no-recursion): the parser bounds the depth.
class Evaluator {
 public:
  explicit Evaluator(const Json& names) : names_(names) {}

  Json operator()(const Node& node) {
    const std::vector<Node>& in = node.operands;
    spend(1);
    if (node.op == "value") return node.value;
    if (node.op == "name") return look_up(node.value.get_ref<const std::string&>());
    if (node.op == "not") return !truth((*this)(in[0]));
    if (node.op == "if") return (*this)(in[truth((*this)(in[0])) ? 1 : 2]);
    if (node.op == "for") return comprehension(node);
    if (node.op == "and" || node.op == "or") {
      Json left = (*this)(in[0]);
      return truth(left) == (node.op == "or") ? left : (*this)(in[1]);
    }
    Json values = Json::array();
    for (const Node& operand : in) values.push_back((*this)(operand));
    return combine(node, std::move(values));
  }

 private:
  void spend(std::size_t steps) {
    steps_ += static_cast<std::int64_t>(steps);
    if (steps_ > max_steps) reject("it takes more than {} steps", max_steps);
  }

  Json look_up(const std::string& name) {
    const auto local = std::ranges::find_if(locals_.rbegin(), locals_.rend(),
                                            [&](const auto& one) { return one.first == name; });
    if (local == locals_.rend() && !names_.contains(name)) reject("the name {} is not known there", name);
    const Json& value = local != locals_.rend() ? local->second : names_[name];
    spend(value.is_array() ? value.flatten().size() : 0);
    return value;
  }

  Json combine(const Node& node, Json values) {
    if (node.op == "list") return values;
    if (node.op == "call") return call(node.value.get<std::string>(), values);
    if (node.op == "compare") {
      bool holds = true;
      for (std::size_t i = 0; i < node.value.size(); ++i)
        holds = holds && compares(node.value[i].get<std::string>(), values[i], values[i + 1]);
      return holds;
    }
    if (node.op == "index") {
      const auto size = static_cast<double>(values[0].size());
      const double index = number(values[1]) + (number(values[1]) < 0 ? size : 0);
      if (!values[0].is_array() || index < 0 || index >= size) reject("an index is out of range");
      return values[0][static_cast<std::size_t>(index)];
    }
    if (node.op != "+" || !values[0].is_array() || !values[1].is_array())
      return arithmetic(node.op, values[0], values[1]);
    values[0].insert(values[0].end(), values[1].begin(), values[1].end());
    return values[0];
  }

  Json comprehension(const Node& node) {
    const Json source = (*this)(node.operands[1]);
    if (!source.is_array()) reject("'for' is supported only over lists and ranges");
    Json list = Json::array();
    for (const Json& item : source) {
      locals_.emplace_back(node.value.get<std::string>(), item);
      if (truth((*this)(node.operands[2]))) list.push_back((*this)(node.operands[0]));
      locals_.pop_back();
    }
    return list;
  }

  Json range(const Json& arguments) {
    const double step = arguments.size() > 2 ? number(arguments[2]) : 1;
    const double start = arguments.size() > 1 ? number(arguments[0]) : 0;
    const double count =
        std::max(0.0, std::ceil((number(arguments[arguments.size() > 1 ? 1 : 0]) - start) / step));
    spend(result(count, true).get<std::size_t>());
    Json list = Json::array();
    while (static_cast<double>(list.size()) < count)
      list.push_back(result(start + step * static_cast<double>(list.size()), true));
    return list;
  }

  Json call(const std::string& name, const Json& arguments) {
    static const std::map<std::string, std::pair<double (*)(double), bool>> plain{
        {"ceil", {std::ceil, true}},  {"floor", {std::floor, true}},
        {"int", {std::trunc, true}},  {"sqrt", {std::sqrt, false}},
        {"log2", {std::log2, false}}, {"float", {[](double x) { return x; }, false}}};
    const std::size_t count = arguments.size();
    const Json& list = count == 1 && arguments[0].is_array() ? arguments[0] : arguments;
    if (plain.contains(name) && count == 1)
      return result(plain.at(name).first(number(arguments[0])), plain.at(name).second);
    if (name == "abs" && count == 1)
      return result(std::abs(number(arguments[0])), !arguments[0].is_number_float());
    if (name == "range" && count >= 1 && count <= 3) return range(arguments);
    if ((name == "list" || name == "len") && &list != &arguments)
      return name == "list" ? list : Json(list.size());
    if ((name != "min" && name != "max" && name != "sum") || list.empty())
      reject("the function {} of {} arguments is not supported", name, count);
    Json best = list[0];
    for (std::size_t i = 1; i < list.size(); ++i)
      best = name == "sum" ? arithmetic("+", best, list[i])
             : compares(name == "min" ? "<" : ">", list[i], best) ? list[i]
                                                                  : best;
    return best;
  }

  const Json& names_;
  std::vector<std::pair<std::string, Json>> locals_;
  std::int64_t steps_ = 0;
};

void collect_names(const Node& node, common::Names& names) {
  if (node.op == "name") names.insert(node.value.get<std::string>());
  for (const Node& operand : node.operands) collect_names(operand, names);
}

std::string constant_text(const Json& value) {
  if (value.is_array()) reject("a list is supported in a condition only after 'in'");
  if (value.is_string()) return "'" + value.get<std::string>() + "'";
  return number(value) < 0 ? "(" + value.dump() + ")" : value.dump();
}

std::string constraint_text(const Node& node, const Json& constants, const Json& parameters) {
  const auto text = [&](std::size_t i) { return constraint_text(node.operands[i], constants, parameters); };
  common::Names names;
  collect_names(node, names);
  if (std::ranges::none_of(names, [&](const std::string& name) { return parameters.contains(name); })) {
    return constant_text(Evaluator(constants)(node));
  }
  if (node.op == "name") return node.value;
  if (node.op == "not") return "(not " + text(0) + ")";
  if (node.op == "if") return fmt::format("(({0} != 0) * {1} + ({0} == 0) * {2})", text(0), text(1), text(2));
  if (node.op == "<<" || node.op == ">>")
    return fmt::format("({} {} 2 ** {})", text(0), node.op == "<<" ? "*" : "//", text(1));
  std::vector<std::string> parts;
  if (node.op == "compare" && node.value[0].get<std::string>().ends_with("in") && node.value.size() == 1) {
    for (const Json& item : Evaluator(constants)(node.operands[1]))
      parts.push_back(text(0) + " == " + constant_text(item));
    return fmt::format("({}({}))", node.value[0] == "in" ? "" : "not ",
                       parts.empty() ? "0" : fmt::format("{}", fmt::join(parts, " or ")));
  }
  for (std::size_t i = 0; i < node.operands.size(); ++i) parts.push_back(text(i));
  if (node.op == "call" && (node.value == "min" || node.value == "max" || node.value == "abs"))
    return fmt::format("{}({})", node.value.get<std::string>(), fmt::join(parts, ", "));
  if (std::isalpha(node.op[0]) != 0 && node.op != "compare" && node.op != "and" && node.op != "or")
    reject("'{}' over parameters is not supported in a condition",
           node.op == "call" ? node.value.get<std::string>() : node.op);
  std::string joined = parts[0];
  for (std::size_t i = 1; i < parts.size(); ++i)
    joined += fmt::format(" {} {}", node.op == "compare" ? node.value[i - 1].get<std::string>() : node.op,
                          parts[i]);
  return "(" + joined + ")";
}
// NOLINTEND(misc-no-recursion)

template <class Body>
auto quoting(const std::string& text, Body body) {
  try {
    return body();
  } catch (const tune::BadInput& error) {
    reject("in the expression \"{}\": {}", text.substr(0, 200), error.what());
  }
}

}  // namespace

Python::Python(const std::string& text)
    : text_(text), root_(quoting(text, [&] { return parse_python(text); })) {}

Json Python::evaluate(const Json& names) const {
  return quoting(text_, [&] { return Evaluator(names)(root_); });
}

std::int64_t Python::count(const Json& names, std::int64_t least) const {
  return quoting(text_, [&] {
    const double value = number(Evaluator(names)(root_));
    if (value != std::floor(value) || value < static_cast<double>(least))
      reject("it gives {}, not a whole number from {} up; ceil(a / b) rounds up", value, least);
    return result(value, true).get<std::int64_t>();
  });
}

std::string Python::as_constraint(const Json& constants, const Json& parameters) const {
  return quoting(text_, [&] { return constraint_text(root_, constants, parameters); });
}

void Python::add_names(common::Names& names) const {
  collect_names(root_, names);
}

}  // namespace kernel
