// Decides when each part of an expression is computed, and computes the parts that follow from a variable.
#include "base/expression/program.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "base/expression/operations.hpp"
#include "base/text.hpp"

namespace tune::expression {
namespace {

// Searching a constant list of up to this weight counts as cheap.
constexpr std::int64_t max_cheap_weight = 1024;

struct Dependence {
  std::optional<std::size_t> last_variable;
  bool on_loop_variable = false;  // Of a comprehension around the node.

  [[nodiscard]] bool is_constant() const { return !last_variable && !on_loop_variable; }
};

// By node. The registers below `variable_count` are the variables.
std::vector<Dependence> find_dependences(const Compiled& compiled, std::size_t variable_count) {
  const std::vector<Node>& nodes = compiled.expression.nodes();
  std::vector<Dependence> dependences(nodes.size());
  std::vector<NodeIndex> outermost_loops(nodes.size());
  for (NodeIndex index = 0; index < nodes.size(); ++index) {
    Dependence& own = dependences[index];
    const std::size_t register_index = compiled.locations[index].register_index;
    if (register_index < variable_count) own.last_variable = register_index;
    outermost_loops[index] = nodes[index].loop;
    for (const NodeIndex operand : nodes[index].operands) {
      own.last_variable = std::max(own.last_variable, dependences[operand].last_variable);
      outermost_loops[index] = std::max(outermost_loops[index], outermost_loops[operand]);
    }
    own.on_loop_variable = outermost_loops[index] > index;
  }
  return dependences;
}

// Computes the largest constant parts, each as a whole so that its short circuits hold.
void fold_constants(Compiled& compiled, std::span<const Dependence> dependences, std::span<Value> registers) {
  Interpreter interpreter(compiled.expression, compiled.locations, registers);
  const auto fold = [&](NodeIndex index) {
    Location& location = compiled.locations[index];
    if (location.is_ready || !dependences[index].is_constant()) return;
    registers[location.register_index] = interpreter.evaluate(index);
    location.is_ready = true;
  };
  const std::vector<Node>& nodes = compiled.expression.nodes();
  for (NodeIndex index = 0; index < nodes.size(); ++index) {
    if (dependences[index].is_constant()) continue;
    for (const NodeIndex operand : nodes[index].operands) fold(operand);
  }
  fold(static_cast<NodeIndex>(nodes.size() - 1));
}

bool is_choice(Op op) {
  return op == Op::logical_and || op == Op::logical_or || op == Op::conditional;
}

}  // namespace

void Compiled::fail(const Value& error) const {
  fail_at(expression.text(), error.error_position(), describe(error.error()));
}

Location Program::locate(const Node& node, const Expression& expression, const Scope& scope) {
  const auto fresh = static_cast<std::uint32_t>(registers_.size());
  if (node.op != Op::name) {
    registers_.push_back(node.constant);
    return {.register_index = fresh, .is_ready = node.op == Op::constant};
  }
  const auto found = scope.find(node.name);
  if (found == scope.end()) {
    std::vector<std::string> known;
    for (const auto& [name, meaning] : scope) known.push_back(name);
    fail_at(expression.text(), node.position, unknown_name("name", node.name, known));
  }
  if (const auto* variable = std::get_if<Variable>(&found->second))
    return {.register_index = static_cast<std::uint32_t>(variable->index), .is_ready = true};
  registers_.push_back(std::get<Value>(found->second));
  return {.register_index = fresh, .is_ready = true};
}

// Variables hold no lists, so a list reaches a cheap operation only as a constant. It may be searched or
// indexed there, but it never gets into the register of an operation's result.
bool Program::is_cheap(const Node& node, std::span<const Location> locations) const {
  const bool is_loop = node.op == Op::comprehension || node.op == Op::all_of || node.op == Op::any_of;
  if (is_loop || node.op == Op::list || node.op == Op::range) return false;
  return std::ranges::all_of(node.operands, [&](NodeIndex operand) {
    if (!locations[operand].is_ready) return false;
    const Value& value = registers_[locations[operand].register_index];
    if (value.kind() != Kind::list) return true;
    const bool is_flat = value.weight() == std::ssize(value.items()) + 1;
    if (node.op == Op::index) return is_flat;
    return node.op == Op::in && value.weight() <= max_cheap_weight;
  });
}

Compiled Program::add(Expression expression, const Scope& scope) {
  Compiled compiled{.expression = std::move(expression)};
  const std::vector<Node>& nodes = compiled.expression.nodes();
  std::set<std::size_t> variables;
  for (const Node& node : nodes) {
    const Location location = locate(node, compiled.expression, scope);
    if (location.register_index < stages_.size()) variables.insert(location.register_index);
    compiled.locations.push_back(location);
  }
  compiled.variables.assign(variables.begin(), variables.end());

  const std::vector<Dependence> dependences = find_dependences(compiled, stages_.size());
  fold_constants(compiled, dependences, registers_);
  for (NodeIndex index = 0; index < nodes.size(); ++index) {
    const Node& node = nodes[index];
    Location& location = compiled.locations[index];
    const std::optional<std::size_t> stage = dependences[index].last_variable;
    if (location.is_ready || !stage || !is_cheap(node, compiled.locations)) continue;
    Instruction instruction{.op = node.op, .position = node.position, .target = Operand(location)};
    for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
      const NodeIndex operand = node.operands[std::min(i, node.operands.size() - 1)];
      instruction.operands[i] = Operand(compiled.locations[operand]);
    }
    stages_[*stage].push_back(instruction);
    location.is_ready = true;
  }
  return compiled;
}

void Evaluation::run_on_any_kind(const Program::Instruction& instruction) {
  Value* const registers = registers_.data();
  const Value& left = instruction.operands[0].in(registers);
  const Value& right = instruction.operands[1].in(registers);
  Value& target = instruction.target.in(registers);
  if (is_choice(instruction.op)) {
    target.assign(instruction.operands[chosen_operand(instruction.op, left)].in(registers));
  } else {
    target = apply(instruction.op, left, right, instruction.position);
  }
}

const Value& Evaluation::interpret(const Compiled& compiled) {
  Interpreter interpreter(compiled.expression, compiled.locations, registers_);
  Value& result = registers_[compiled.locations.back().register_index];
  result = interpreter.evaluate(static_cast<NodeIndex>(compiled.locations.size() - 1));
  ++interpretations_;
  steps_ += interpreter.steps();
  return result;
}

Value evaluate(const Expression& expression, const Scope& constants) {
  Program program(0);
  const Compiled compiled = program.add(expression, constants);
  Value result = Evaluation(program).value(compiled);
  if (result.is_error()) compiled.fail(result);
  return result;
}

}  // namespace tune::expression
