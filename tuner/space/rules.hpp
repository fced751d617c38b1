// Decides which combinations of one variant's parameter values are valid.
#pragma once

#include <functional>

#include "results/records/declaration.hpp"
#include "tuner/space/expression.hpp"
#include "tuner/space/random.hpp"

namespace tune {

// The index of a parameter's value.
using Level = std::uint16_t;
using Levels = std::vector<Level>;
inline constexpr Level inactive = 0xFFFF;

struct Constraint {
  std::string text;
  std::string origin;  // For messages: "file.toml:3".
};

// A constraint or condition that names an inactive parameter, or another variant's, does not apply: the
// constraint then holds, and the condition does not.
class Rules {
 public:
  // `foreign` are other variants' parameters. Throws InputError for an expression that does not parse.
  Rules(const VariantInfo& variant, const std::vector<Constraint>& constraints, const Values& constants,
        const std::vector<Parameter>& foreign);

  // Activates and deactivates parameters as their conditions say (a woken one gets its `fallback`), and
  // tells whether the result is valid.
  bool settle(Levels& levels, const Levels& fallback) const;

  // Visits the valid combinations after `levels` (all, if it is empty) in lexicographic order, while `visit`
  // returns true and fewer than `steps` values have been tried. True if it got to the end.
  bool walk(Levels levels, std::int64_t steps, const std::function<bool(const Levels&)>& visit) const;

  // A short randomised search; null if it finds nothing.
  std::optional<Levels> sample(Random& random) const;

  // Knuth's estimate of the number of valid combinations, from random descents.
  [[nodiscard]] double estimate_count() const;

 private:
  // Expressions are taken apart, and each operation runs when the last parameter it needs is set: what
  // depends only on outer parameters is not computed again for every inner one. The first registers hold
  // the parameters.
  struct Instruction {
    Expression::Op op;
    std::uint32_t target;
    std::uint32_t left;
    std::uint32_t right;
  };
  struct Compiled {
    std::uint32_t result;
    std::vector<std::size_t> optional_slots;  // The conditional parameters that it reads.
  };
  struct Depth {
    std::vector<double> numbers;  // Of the parameter's values.
    std::vector<Instruction> instructions;
    std::optional<Compiled> condition;
    std::vector<Compiled> constraints;  // Those whose last parameter this is.
  };
  struct State {
    Levels& levels;
    std::vector<double> registers;
  };

  Compiled compile(const Expression& expression, const VariantInfo& variant);
  [[nodiscard]] bool active(std::size_t depth, const State& state) const;
  // Sets one parameter and checks the constraints that it completes.
  bool assign(std::size_t depth, Level level, State& state) const;
  // Gives the levels at `depth` that fit the parameters before it.
  Levels options(std::size_t depth, State& state) const;

  std::vector<Depth> depths_;
  std::vector<double> registers_;  // With the constants filled in.
  bool possible_ = true;           // No constraint is false whatever the parameters.
};

}  // namespace tune
