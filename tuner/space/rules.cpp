// Decides which combinations of one variant's parameter values are valid.
#include "tuner/space/rules.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace tune {
namespace {

Scope make_scope(const VariantInfo& variant, const Values& constants, const std::vector<Parameter>& foreign) {
  Scope scope;
  scope.add_constant("backend", variant.backend);
  scope.add_constant("variant", variant.name);
  const std::size_t count = variant.parameters.size();
  for (std::size_t i = 0; i < count; ++i) {
    scope.add_variable(variant.parameters[i].name, i, !as_number(variant.parameters[i].values.front()));
  }
  for (const auto& [name, value] : constants) scope.add_constant(name, value);
  for (const Parameter& other : foreign)
    scope.add_variable(other.name, count, !as_number(other.values.front()));
  return scope;
}

Expression parse(const Constraint& constraint, Scope& scope) {
  try {
    return parse_expression(constraint.text, scope);
  } catch (const InputError& error) {
    throw InputError("{}: {}", constraint.origin, error.what());
  }
}

}  // namespace

Rules::Rules(const VariantInfo& variant, const std::vector<Constraint>& constraints, const Values& constants,
             const std::vector<Parameter>& foreign)
    : depths_(variant.parameters.size()), registers_(depths_.size()) {
  Scope scope = make_scope(variant, constants, foreign);
  for (std::size_t depth = 0; depth < depths_.size(); ++depth) {
    const Parameter& parameter = variant.parameters[depth];
    for (const Value& value : parameter.values) depths_[depth].numbers.push_back(scope.number_of(value));
    if (parameter.condition.empty()) continue;
    const std::string origin = fmt::format("the condition of the parameter {}", parameter.name);
    const Expression condition = parse({parameter.condition, origin}, scope);
    if (const auto slots = condition.slots(); !slots.empty() && slots.back() >= depth) {
      throw InputError("{} may name only parameters that are declared before it", origin);
    }
    depths_[depth].condition = compile(condition, variant);
  }
  for (const Constraint& constraint : constraints) {
    const Expression expression = parse(constraint, scope);
    const std::vector<std::size_t> slots = expression.slots();
    if (slots.empty()) {
      possible_ = possible_ && expression.holds({});
    } else if (slots.back() < depths_.size()) {
      depths_[slots.back()].constraints.push_back(compile(expression, variant));
    }
  }
}

Rules::Compiled Rules::compile(const Expression& expression, const VariantInfo& variant) {
  struct Placed {
    std::uint32_t where;
    std::optional<std::size_t> depth;  // Null for a constant.
  };
  std::vector<Placed> placed;
  for (const Expression::Node& node : expression.nodes()) {
    const auto target = static_cast<std::uint32_t>(registers_.size());
    if (node.op == Expression::Op::variable) {
      placed.push_back({node.left, node.left});
    } else if (node.op == Expression::Op::constant) {
      registers_.push_back(node.constant);
      placed.push_back({target, std::nullopt});
    } else {
      const Placed left = placed[node.left];
      const Placed right = placed[node.right];
      const std::optional<std::size_t> depth = std::max(left.depth, right.depth);
      registers_.push_back(apply(node.op, registers_[left.where], registers_[right.where]));
      if (depth) depths_[*depth].instructions.push_back({node.op, target, left.where, right.where});
      placed.push_back({target, depth});
    }
  }
  std::vector<std::size_t> slots = expression.slots();
  std::erase_if(slots, [&](std::size_t slot) { return variant.parameters[slot].condition.empty(); });
  return {placed.back().where, std::move(slots)};
}

bool Rules::active(std::size_t depth, const State& state) const {
  const auto& condition = depths_[depth].condition;
  const auto is_inactive = [&](std::size_t slot) { return state.levels[slot] == inactive; };
  return !condition || (std::ranges::none_of(condition->optional_slots, is_inactive) &&
                        is_true(state.registers[condition->result]));
}

bool Rules::assign(std::size_t depth, Level level, State& state) const {
  state.levels[depth] = level;
  if (level == inactive) return true;
  double* registers = state.registers.data();
  registers[depth] = depths_[depth].numbers[level];
  for (const Instruction& step : depths_[depth].instructions)
    registers[step.target] = apply(step.op, registers[step.left], registers[step.right]);
  const auto is_inactive = [&](std::size_t slot) { return state.levels[slot] == inactive; };
  return std::ranges::all_of(depths_[depth].constraints, [&](const Compiled& constraint) {
    return std::ranges::any_of(constraint.optional_slots, is_inactive) ||
           is_true(state.registers[constraint.result]);
  });
}

bool Rules::settle(Levels& levels, const Levels& fallback) const {
  State state{levels, registers_};
  for (std::size_t depth = 0; depth < depths_.size(); ++depth) {
    const Level wanted = levels[depth] == inactive ? fallback[depth] : levels[depth];
    if (!assign(depth, active(depth, state) ? wanted : inactive, state)) return false;
  }
  return possible_;
}

bool Rules::walk(Levels levels, std::int64_t steps, const std::function<bool(const Levels&)>& visit) const {
  if (!possible_ || depths_.empty()) return !possible_ || visit(levels);
  State state{levels, registers_};
  for (std::size_t i = 0; i < levels.size(); ++i) assign(i, levels[i], state);
  bool entering = levels.empty();
  levels.resize(depths_.size());
  for (std::size_t depth = entering ? 0 : depths_.size() - 1; --steps >= 0;) {
    const std::size_t next = entering ? (active(depth, state) ? 0 : inactive) : levels[depth] + 1U;
    if (!entering && next >= depths_[depth].numbers.size()) {
      if (depth-- == 0) return true;
      continue;
    }
    const bool valid = assign(depth, static_cast<Level>(next), state);
    entering = valid && depth + 1 < depths_.size();
    if (entering) ++depth;
    if (valid && !entering && !visit(levels)) return false;
  }
  return false;
}

Levels Rules::options(std::size_t depth, State& state) const {
  if (!active(depth, state)) return {inactive};
  Levels fitting;
  for (std::size_t level = 0; level < depths_[depth].numbers.size(); ++level) {
    if (assign(depth, static_cast<Level>(level), state)) fitting.push_back(static_cast<Level>(level));
  }
  return fitting;
}

std::optional<Levels> Rules::sample(Random& random) const {
  Levels levels(depths_.size());
  State state{levels, registers_};
  for (std::size_t depth = 0; depth < depths_.size(); ++depth) {
    const auto guess = static_cast<Level>(random.below(depths_[depth].numbers.size()));
    if (assign(depth, active(depth, state) ? guess : inactive, state)) continue;
    const Levels fitting = options(depth, state);
    if (fitting.empty()) return std::nullopt;
    assign(depth, fitting[random.below(fitting.size())], state);
  }
  return possible_ ? std::optional(levels) : std::nullopt;
}

double Rules::estimate_count() const {
  constexpr int descents = 500;
  Random random(0);
  Levels levels(depths_.size());
  State state{levels, registers_};
  double sum = 0;
  for (int i = 0; i < descents; ++i) {
    double count = 1;
    for (std::size_t depth = 0; depth < depths_.size() && count > 0; ++depth) {
      const Levels fitting = options(depth, state);
      count *= static_cast<double>(fitting.size());
      if (count > 0) assign(depth, fitting[random.below(fitting.size())], state);
    }
    sum += count;
  }
  return sum / descents;
}

}  // namespace tune
