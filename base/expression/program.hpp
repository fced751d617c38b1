// Expressions made ready to be evaluated many times, for changing values of some variables.
//
//   Program program(1);
//   const Compiled square = program.add(Expression("i * i"), {{"i", Variable{0}}});
//   Evaluation evaluation(program);
//   evaluation.set(0, Value::integer(3));
//   evaluation.value(square);  // 9
//
// Variables are ordered like nested loops, the outermost first. What is constant is computed once. A cheap
// operation is computed when the last variable that it needs is set, and so not again for each value of an
// inner one; if it fails in a branch that is not taken, nothing reads its error. The rest, which makes or
// goes through lists, is left to the interpreter, to be done only when it is needed.
#pragma once

#include <array>
#include <map>
#include <variant>

#include "base/expression/arithmetic.hpp"
#include "base/expression/interpreter.hpp"

namespace tune::expression {

struct Variable {
  std::size_t index = 0;
};

// What each name stands for.
using Scope = std::map<std::string, std::variant<Value, Variable>, std::less<>>;

// An expression as part of a Program.
struct Compiled {
  Expression expression;
  std::vector<Location> locations;     // By node.
  std::vector<std::size_t> variables;  // Those that it names, ascending.

  // Throws an InputError that points at the place where `error` arose.
  [[noreturn]] void fail(const Value& error) const;
};

class Program {
 public:
  explicit Program(std::size_t variable_count) : stages_(variable_count), registers_(variable_count) {}

  // Throws InputError for a name that `scope` lacks.
  Compiled add(Expression expression, const Scope& scope);

 private:
  friend class Evaluation;

  // A register by its offset in bytes, which a processor can address without computing anything.
  class Operand {
   public:
    Operand() = default;
    explicit Operand(Location location) : offset_(location.register_index * sizeof(Value)) {}
    Value& in(Value* registers) const {
      return *reinterpret_cast<Value*>(reinterpret_cast<std::byte*>(registers) + offset_);
    }

   private:
    std::size_t offset_ = 0;
  };

  struct Instruction {
    Op op;
    std::uint32_t position;
    Operand target;
    std::array<Operand, 3> operands;  // The last operand fills what is left.
  };

  Location locate(const Node& node, const Expression& expression, const Scope& scope);
  [[nodiscard]] bool is_cheap(const Node& node, std::span<const Location> locations) const;

  std::vector<std::vector<Instruction>> stages_;  // What is computed when each variable is set.
  std::vector<Value> registers_;                  // The variables come first. Constants are filled in.
};

// The state of one run through a program, which must be complete and outlive it.
class Evaluation {
 public:
  explicit Evaluation(const Program& program) : program_(program), registers_(program.registers_) {}

  // `value` is no list. Set the later variables again afterwards, before asking for a value that depends on
  // them.
  [[gnu::always_inline]] void set(std::size_t variable, const Value& value) {
    Value* const registers = registers_.data();
    registers[variable].assign(value);
    for (const Program::Instruction& instruction : program_.stages_[variable]) {
      const Value& left = instruction.operands[0].in(registers);
      const Value& right = instruction.operands[1].in(registers);
      if (!apply_to_numbers(instruction.op, left, right, instruction.target.in(registers))) [[unlikely]]
        run_on_any_kind(instruction);
    }
  }

  // It may be an error, and lasts until the next call.
  const Value& value(const Compiled& compiled) {
    const Location& root = compiled.locations.back();
    return root.is_ready ? registers_[root.register_index] : interpret(compiled);
  }

  // How often the interpreter has been needed so far, and all the steps that it has taken.
  [[nodiscard]] std::int64_t interpretations() const { return interpretations_; }
  [[nodiscard]] std::int64_t steps() const { return steps_; }

 private:
  void run_on_any_kind(const Program::Instruction& instruction);
  const Value& interpret(const Compiled& compiled);

  const Program& program_;
  std::vector<Value> registers_;
  std::int64_t interpretations_ = 0;
  std::int64_t steps_ = 0;
};

// The value of an expression whose names are all constants. Throws InputError in place of giving an error.
Value evaluate(const Expression& expression, const Scope& constants);

}  // namespace tune::expression
