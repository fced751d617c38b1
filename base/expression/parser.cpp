// Parses expressions by recursive descent, with a rule for each of Python's levels of precedence.
#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "base/error.hpp"
#include "base/expression/expression.hpp"
#include "base/expression/operations.hpp"
#include "base/expression/scanner.hpp"
#include "base/text.hpp"

namespace tune::expression {
namespace {

constexpr std::size_t max_characters = 65'536;
// Parsing recurses as deep as the nesting, and evaluation at worst once for each node.
constexpr int max_nesting = 100;
constexpr std::size_t max_nodes = 1024;

struct Spelling {
  std::string_view text;
  Op op;
};

// Where one sign starts another, the longer comes first.
constexpr std::array<Spelling, 7> comparison_signs{{{"<=", Op::less_equal},
                                                    {">=", Op::greater_equal},
                                                    {"==", Op::equal},
                                                    {"!=", Op::not_equal},
                                                    {"<", Op::less},
                                                    {">", Op::greater},
                                                    {"in", Op::in}}};
constexpr std::array<Spelling, 1> bit_or_signs{{{"|", Op::bit_or}}};
constexpr std::array<Spelling, 1> bit_xor_signs{{{"^", Op::bit_xor}}};
constexpr std::array<Spelling, 1> bit_and_signs{{{"&", Op::bit_and}}};
constexpr std::array<Spelling, 2> shift_signs{{{"<<", Op::shift_left}, {">>", Op::shift_right}}};
constexpr std::array<Spelling, 2> sum_signs{{{"+", Op::add}, {"-", Op::subtract}}};
constexpr std::array<Spelling, 4> product_signs{
    {{"*", Op::multiply}, {"//", Op::floor_divide}, {"/", Op::divide}, {"%", Op::modulo}}};

// With what each does to a single argument, if it takes one.
constexpr std::array<Spelling, 19> function_names{{{"min", Op::list_min},
                                                   {"max", Op::list_max},
                                                   {"sum", Op::list_sum},
                                                   {"all", Op::all_of},
                                                   {"any", Op::any_of},
                                                   {"abs", Op::abs},
                                                   {"pow", Op::power},
                                                   {"round", Op::round},
                                                   {"bool", Op::to_boolean},
                                                   {"ceil", Op::ceil},
                                                   {"floor", Op::floor},
                                                   {"int", Op::to_integer},
                                                   {"float", Op::to_real},
                                                   {"sqrt", Op::sqrt},
                                                   {"log2", Op::log2},
                                                   {"len", Op::length},
                                                   {"list", Op::to_list},
                                                   {"tuple", Op::to_list},
                                                   {"range", Op::range}}};

enum class Module : std::uint8_t { none, math, numpy };

// Each rule returns the node of what it has read, which is the last one so far.
// NOLINTBEGIN(misc-no-recursion): max_nesting bounds it.
class Parser {
 public:
  explicit Parser(std::string_view text) : scanner_(text) {}

  std::vector<Node> parse() && {
    conditional();
    if (!scanner_.at_end()) scanner_.fail_expecting("an operator or the end");
    return std::move(nodes_);
  }

 private:
  using Rule = NodeIndex (Parser::*)();

  // What stands between brackets.
  struct Items {
    std::vector<NodeIndex> nodes;
    bool has_comma = false;
    bool is_comprehension = false;  // Then it is the only node.
  };

  [[nodiscard]] NodeIndex next_index() const { return static_cast<NodeIndex>(nodes_.size()); }
  [[nodiscard]] bool is_constant(NodeIndex index) const { return nodes_[index].op == Op::constant; }

  [[nodiscard]] bool gives_boolean(NodeIndex index) const {
    const Node& node = nodes_[index];
    if (node.op == Op::logical_and || node.op == Op::logical_or)
      return gives_boolean(node.operands[0]) && gives_boolean(node.operands[1]);
    if (node.op == Op::logical_not || node.op == Op::to_boolean) return true;
    return std::ranges::find(comparison_signs, node.op, &Spelling::op) != comparison_signs.end();
  }

  // A constant is counted with the operation that takes it, so that a list of constants can count as one.
  NodeIndex add(Node node) {
    if (node.op != Op::constant) ++counted_nodes_;
    for (const NodeIndex operand : node.operands) counted_nodes_ += is_constant(operand) ? 1 : 0;
    if (counted_nodes_ > max_nodes) {
      scanner_.fail(
          node.position,
          fmt::format("the expression is too long: it may have {} operations and operands", max_nodes));
    }
    nodes_.push_back(std::move(node));
    return next_index() - 1;
  }

  NodeIndex add_operation(Op op, std::uint32_t position, std::vector<NodeIndex> operands) {
    return add({.op = op, .position = position, .operands = std::move(operands)});
  }

  NodeIndex add_constant(Value value, std::uint32_t position) {
    return add({.op = Op::constant, .position = position, .constant = std::move(value)});
  }

  // A negative number is a constant too.
  NodeIndex add_negation(NodeIndex operand, std::uint32_t position) {
    Value& constant = nodes_[operand].constant;
    if (!is_constant(operand) || !constant.is_number()) return add_operation(Op::negate, position, {operand});
    constant = apply(Op::negate, constant, constant, position);
    return operand;
  }

  NodeIndex add_list(const std::vector<NodeIndex>& items, std::uint32_t position) {
    if (!std::ranges::all_of(items, [&](NodeIndex item) { return is_constant(item); }))
      return add_operation(Op::list, position, items);
    std::vector<Value> values;
    values.reserve(items.size());
    for (const NodeIndex item : items) values.push_back(nodes_[item].constant);
    nodes_.resize(nodes_.size() - items.size());
    return add_constant(Value::list(std::move(values)), position);
  }

  NodeIndex nested(Rule rule) {
    if (++nesting_ > max_nesting) scanner_.fail(scanner_.position(), "the expression is nested too deeply");
    const NodeIndex node = (this->*rule)();
    --nesting_;
    return node;
  }

  std::optional<Op> accept_sign(std::span<const Spelling> signs) {
    if (scanner_.at("&&") || scanner_.at("||")) return std::nullopt;
    for (const Spelling& sign : signs) {
      if (scanner_.accept(sign.text)) return sign.op;
    }
    return std::nullopt;
  }

  NodeIndex left_associative(std::span<const Spelling> signs, Rule operand) {
    NodeIndex left = (this->*operand)();
    while (true) {
      const std::uint32_t position = scanner_.position();
      const std::optional<Op> op = accept_sign(signs);
      if (!op) return left;
      const NodeIndex right = (this->*operand)();
      left = add_operation(*op, position, {left, right});
    }
  }

  // Python's word gives one of the operands, and C's sign a truth value.
  NodeIndex logical(Op op, std::string_view word, std::string_view sign, Rule operand) {
    NodeIndex left = (this->*operand)();
    bool written_as_in_c = false;
    while (true) {
      const std::uint32_t position = scanner_.position();
      if (scanner_.accept(sign)) {
        written_as_in_c = true;
      } else if (!scanner_.accept(word)) {
        if (!written_as_in_c || gives_boolean(left)) return left;
        return add_operation(Op::to_boolean, position, {left});
      }
      const NodeIndex right = (this->*operand)();
      left = add_operation(op, position, {left, right});
    }
  }

  NodeIndex conditional() {
    const NodeIndex if_true = disjunction();
    const std::uint32_t position = scanner_.position();
    if (!scanner_.accept("if")) return if_true;
    const NodeIndex condition = disjunction();
    scanner_.expect("else");
    const NodeIndex if_false = nested(&Parser::conditional);
    return add_operation(Op::conditional, position, {condition, if_true, if_false});
  }

  NodeIndex disjunction() { return logical(Op::logical_or, "or", "||", &Parser::conjunction); }
  NodeIndex conjunction() { return logical(Op::logical_and, "and", "&&", &Parser::negation); }

  NodeIndex negation() {
    const std::uint32_t position = scanner_.position();
    if (!scanner_.accept("not")) return comparison();
    return add_operation(Op::logical_not, position, {nested(&Parser::negation)});
  }

  // a < b < c becomes a < b and b < c, with one node for b.
  NodeIndex comparison() {
    NodeIndex left = bit_disjunction();
    std::optional<NodeIndex> chain;
    while (true) {
      const std::uint32_t position = scanner_.position();
      const bool not_in = scanner_.accept("not");
      if (not_in) scanner_.expect("in");
      const std::optional<Op> op = not_in ? Op::in : accept_sign(comparison_signs);
      if (!op) return chain.value_or(left);
      const NodeIndex right = op == Op::in ? searched() : bit_disjunction();
      NodeIndex link = add_operation(*op, position, {left, right});
      if (not_in) link = add_operation(Op::logical_not, position, {link});
      chain = chain ? add_operation(Op::logical_and, position, {*chain, link}) : link;
      left = right;
    }
  }

  // A set is a list here, where neither its order nor its repeats can show.
  NodeIndex searched() {
    const std::uint32_t position = scanner_.position();
    return scanner_.accept("{") ? list_until("}", position) : bit_disjunction();
  }

  NodeIndex bit_disjunction() { return left_associative(bit_or_signs, &Parser::bit_difference); }
  NodeIndex bit_difference() { return left_associative(bit_xor_signs, &Parser::bit_conjunction); }
  NodeIndex bit_conjunction() { return left_associative(bit_and_signs, &Parser::shifted); }
  NodeIndex shifted() { return left_associative(shift_signs, &Parser::sum); }
  NodeIndex sum() { return left_associative(sum_signs, &Parser::product); }
  NodeIndex product() { return left_associative(product_signs, &Parser::unary); }

  // `!` binds as tightly as in C, `not` as loosely as in Python.
  NodeIndex unary() {
    const std::uint32_t position = scanner_.position();
    if (scanner_.accept("-")) return add_negation(nested(&Parser::unary), position);
    if (scanner_.accept("!")) return add_operation(Op::logical_not, position, {nested(&Parser::unary)});
    if (scanner_.accept("~")) {
      const NodeIndex all_bits = add_constant(Value::integer(-1), position);
      return add_operation(Op::bit_xor, position, {all_bits, nested(&Parser::unary)});
    }
    if (!scanner_.accept("+")) return exponentiation();
    const NodeIndex zero = add_constant(Value::integer(0), position);
    return add_operation(Op::add, position, {zero, nested(&Parser::unary)});
  }

  NodeIndex exponentiation() {
    const NodeIndex base = subscripted();
    const std::uint32_t position = scanner_.position();
    if (!scanner_.accept("**")) return base;
    return add_operation(Op::power, position, {base, nested(&Parser::unary)});
  }

  NodeIndex subscripted() {
    NodeIndex list = atom();
    while (true) {
      const std::uint32_t position = scanner_.position();
      if (!scanner_.accept("[")) return list;
      const NodeIndex index = nested(&Parser::conditional);
      scanner_.expect("]");
      list = add_operation(Op::index, position, {list, index});
    }
  }

  NodeIndex atom() {
    const std::uint32_t position = scanner_.position();
    if (scanner_.at_literal()) return add_constant(scanner_.read_literal(), position);
    if (scanner_.at_word()) return name_or_call();
    if (scanner_.accept("[")) return list_until("]", position);
    if (!scanner_.accept("(")) scanner_.fail_expecting("a number, a name or '('");
    const Items inside = items_until(")");
    const bool is_tuple = inside.has_comma || inside.nodes.empty();
    return is_tuple ? add_list(inside.nodes, position) : inside.nodes.front();
  }

  NodeIndex list_until(std::string_view closing, std::uint32_t position) {
    const Items inside = items_until(closing);
    return inside.is_comprehension ? inside.nodes.front() : add_list(inside.nodes, position);
  }

  Items items_until(std::string_view closing) {
    Items items;
    while (!scanner_.accept(closing)) {
      const NodeIndex first_node = next_index();
      items.nodes.push_back(nested(&Parser::conditional));
      if (items.nodes.size() == 1 && scanner_.accept("for")) {
        items = {.nodes = {comprehension(first_node, items.nodes.front())}, .is_comprehension = true};
      } else if (scanner_.accept(",")) {
        items.has_comma = true;
        continue;
      }
      scanner_.expect(closing);
      break;
    }
    return items;
  }

  // What follows `for`. The element's nodes start at `first_node`.
  NodeIndex comprehension(NodeIndex first_node, NodeIndex element) {
    const std::string_view variable = scanner_.read_word();
    const std::uint32_t position = scanner_.position();
    scanner_.expect("in");
    const NodeIndex source = nested(&Parser::disjunction);
    const NodeIndex condition =
        scanner_.accept("if") ? nested(&Parser::disjunction) : add_constant(Value::boolean(true), position);
    const NodeIndex loop = add_operation(Op::comprehension, position, {source, condition, element});
    for (NodeIndex index = first_node; index < loop; ++index) {
      Node& node = nodes_[index];
      const bool in_source = index > element && index <= source;
      if (in_source || node.op != Op::name || node.name != variable) continue;
      node.op = Op::loop_variable;
      node.loop = loop;
    }
    return loop;
  }

  NodeIndex name_or_call() {
    Module from = Module::none;
    if (scanner_.at("math.")) from = Module::math;
    if (scanner_.at("np.") || scanner_.at("numpy.")) from = Module::numpy;
    for (const std::string_view module : {"math.", "np.", "numpy."}) {
      if (scanner_.accept(module)) break;
    }
    const std::uint32_t position = scanner_.position();
    const std::string_view word = scanner_.read_word();
    if (scanner_.accept("(")) return call(word, from, position);
    const std::string lower = lower_case(word);
    if (lower == "true" || lower == "false") return add_constant(Value::boolean(lower == "true"), position);
    return add({.op = Op::name, .position = position, .name = std::string(word)});
  }

  [[nodiscard]] Op function_named(std::string_view name, std::uint32_t position) const {
    std::vector<std::string> known;
    for (const Spelling& function : function_names) {
      if (function.text == name) return function.op;
      known.emplace_back(function.text);
    }
    scanner_.fail(position, unknown_name("function", name, known));
  }

  // A generator becomes the loop itself, so that what follows the deciding element is not computed.
  NodeIndex all_or_any(Op op, const Items& inside, std::uint32_t position) {
    const NodeIndex argument = inside.nodes.front();
    if (inside.is_comprehension) {
      nodes_[argument].op = op;
      return argument;
    }
    const NodeIndex always = add_constant(Value::boolean(true), position);
    const NodeIndex item = add({.op = Op::loop_variable, .position = position, .loop = next_index() + 1});
    return add_operation(op, position, {argument, always, item});
  }

  // NumPy scales, rounds to a whole number and scales back, so that 1.15 becomes 1.2 where Python gives 1.1.
  NodeIndex numpy_round(NodeIndex number, NodeIndex digits, std::uint32_t position) {
    const auto node = [&](Op op, std::vector<NodeIndex> operands) {
      return add_operation(op, position, std::move(operands));
    };
    const NodeIndex zero = add_constant(Value::integer(0), position);
    const NodeIndex ten = add_constant(Value::real(10), position);
    const NodeIndex as_python = node(Op::round_to_digits, {number, digits});
    // One of the two is 1.
    const NodeIndex up = node(Op::power, {ten, node(Op::max, {digits, zero})});
    const NodeIndex down = node(Op::power, {ten, node(Op::max, {node(Op::negate, {digits}), zero})});
    const NodeIndex whole = node(Op::round, {node(Op::divide, {node(Op::multiply, {number, up}), down})});
    const NodeIndex scaled = node(Op::divide, {node(Op::multiply, {whole, down}), up});
    // Python's result keeps an integer an integer, as NumPy does.
    return node(Op::conditional, {node(Op::equal, {as_python, scaled}), as_python, scaled});
  }

  NodeIndex call(std::string_view name, Module from, std::uint32_t position) {
    const Op op = function_named(name, position);
    const Items inside = items_until(")");
    std::vector<NodeIndex> arguments = inside.nodes;
    const std::size_t count = arguments.size();
    if (count == 1 && (op == Op::all_of || op == Op::any_of)) return all_or_any(op, inside, position);
    if (count == 2 && op == Op::round && from == Module::numpy)
      return numpy_round(arguments.front(), arguments.back(), position);
    if (count == 2 && op == Op::round) return add_operation(Op::round_to_digits, position, arguments);
    if (count == 2 && op == Op::power) {
      // math.pow gives a real even for integers.
      if (from == Module::math) arguments.front() = add_operation(Op::to_real, position, {arguments.front()});
      return add_operation(op, position, arguments);
    }
    if (op == Op::range && count >= 1 && count <= 3) {
      if (count == 1) arguments.insert(arguments.begin(), add_constant(Value::integer(0), position));
      if (count <= 2) arguments.push_back(add_constant(Value::integer(1), position));
      return add_operation(op, position, arguments);
    }
    if (count == 1 && op != Op::power) return add_operation(op, position, arguments);
    if (count > 1 && op == Op::list_min) return pairwise(Op::min, position, arguments);
    if (count > 1 && op == Op::list_max) return pairwise(Op::max, position, arguments);
    if (count > 1 && op == Op::list_sum) return pairwise(Op::add, position, arguments);
    scanner_.fail(position, fmt::format("{} does not take {}", name, counted(count, "argument")));
  }

  NodeIndex pairwise(Op op, std::uint32_t position, std::span<const NodeIndex> arguments) {
    NodeIndex result = arguments.front();
    for (const NodeIndex argument : arguments.subspan(1))
      result = add_operation(op, position, {result, argument});
    return result;
  }

  Scanner scanner_;
  std::vector<Node> nodes_;
  std::size_t counted_nodes_ = 0;
  int nesting_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

Expression::Expression(std::string text) : text_(std::move(text)) {
  if (text_.size() > max_characters)
    throw InputError("an expression may have at most {} characters", max_characters);
  nodes_ = Parser(text_).parse();
}

std::set<std::string> Expression::names() const {
  std::set<std::string> found;
  for (const Node& node : nodes_) {
    if (node.op == Op::name) found.insert(node.name);
  }
  return found;
}

}  // namespace tune::expression
