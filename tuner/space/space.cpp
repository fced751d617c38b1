// The valid configurations of a problem, over all its variants.
#include "tuner/space/space.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "tuner/space/solver/solver.hpp"

namespace tune {
namespace {

constexpr Level neighbour_reach = 8;

// The other levels of a parameter that are neighbours of `here`, ascending. Far steps in powers of two let a
// long axis be crossed quickly.
Levels levels_around(Level here, Level count) {
  const Level reach = count <= 4 * neighbour_reach ? count : neighbour_reach;
  Levels levels;
  for (Level distance = 1; distance < count; distance = distance < reach ? distance + 1 : 2 * distance) {
    if (distance <= here) levels.push_back(here - distance);
    if (distance < count - here) levels.push_back(here + distance);
  }
  std::ranges::sort(levels);
  return levels;
}

std::vector<Constraint> constraints_of(const VariantInfo& variant, const std::vector<Constraint>& extra) {
  std::vector<Constraint> all;
  all.reserve(variant.constraints.size() + extra.size());
  for (const std::string& text : variant.constraints) all.push_back({.text = text, .origin = "the plugin"});
  all.insert(all.end(), extra.begin(), extra.end());
  return all;
}

std::string variant_label(const VariantInfo& variant) {
  return variant.backend + "/" + variant.name;
}

std::string quoted_constraints(const std::vector<Constraint>& constraints) {
  std::vector<std::string> texts;
  texts.reserve(constraints.size());
  for (const Constraint& constraint : constraints)
    texts.push_back(fmt::format("\"{}\" ({})", printable(constraint.text), constraint.origin));
  return join(texts, ", ");
}

// Drops each constraint, the last first, without which a quick proof still shows that nothing is valid.
std::vector<Constraint> conflicting(const VariantInfo& sorted, std::vector<Constraint> constraints,
                                    const expression::Scope& scope) {
  for (std::size_t i = constraints.size(); i > 0; --i) {
    std::vector<Constraint> others = constraints;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(i - 1));
    solver::Solver solver(sorted, others, scope);
    solver.solve_quickly();
    if (solver.is_proven_empty()) constraints = std::move(others);
  }
  return constraints;
}

std::string why_empty(const Branch& branch, const std::vector<Constraint>& constraints,
                      const Values& constants, const std::vector<Parameter>& foreign) {
  const VariantInfo& variant = branch.variant();
  if (!branch.listed()) {
    return fmt::format("{} is too hard to solve: nothing was found that meets {}, though something may",
                       variant_label(variant), quoted_constraints(branch.unsolved_constraints()));
  }
  std::vector<Constraint> conflict =
      conflicting(variant, constraints_of(variant, constraints), make_scope(variant, constants, foreign));
  const std::string reason =
      quoted_constraints({conflict.back()}) + " rules out all of " + variant_label(variant);
  conflict.pop_back();
  return conflict.empty() ? reason : reason + ", together with " + quoted_constraints(conflict);
}

}  // namespace

Space::Space(const std::vector<VariantInfo>& variants, const std::vector<Constraint>& constraints,
             const Values& constants, std::vector<Parameter> unused) {
  std::vector<Parameter> foreign = std::move(unused);
  for (const VariantInfo& variant : variants) {
    foreign.insert(foreign.end(), variant.parameters.begin(), variant.parameters.end());
  }
  std::vector<Branch> empty_branches;
  for (const VariantInfo& variant : variants) {
    Branch branch(variant, constraints_of(variant, constraints), constants, foreign);
    if (branch.empty() && !branch.listed()) {
      lacks_unsolved_variant_ = true;
      notes_.push_back(variant_label(variant) + " is left out, since its constraints are too hard to solve");
    } else if (branch.is_hard_to_sample()) {
      notes_.push_back("valid configurations of " + variant_label(variant) +
                       " are hard to find, so the search may never meet some of them");
    }
    (branch.empty() ? empty_branches : branches_).push_back(std::move(branch));
  }
  if (!branches_.empty()) {
    if (const std::string note = branches_.front().note_on_defaults(); !note.empty()) notes_.push_back(note);
    return;
  }
  std::string message =
      lacks_unsolved_variant_ ? "no valid configuration was found:" : "no configuration is valid:";
  for (const Branch& branch : empty_branches)
    message += "\n  " + why_empty(branch, constraints, constants, foreign);
  if (lacks_unsolved_variant_)
    message += "\nNarrow the parameters' values, or write the constraints as sums, products and remainders.";
  throw InputError("{}", message);
}

Space::Space(const std::vector<Configuration>& configs) {
  std::map<std::pair<std::string, std::string>, std::size_t> index;
  std::vector<std::vector<const Configuration*>> groups;
  for (const Configuration& config : configs) {
    const auto [entry, added] = index.try_emplace({config.backend, config.variant}, groups.size());
    if (added) groups.emplace_back();
    groups[entry->second].push_back(&config);
  }
  for (const auto& group : groups) branches_.emplace_back(group);
}

double Space::size() const {
  double sum = 0;
  for (const Branch& branch : branches_) sum += branch.size();
  return sum;
}

bool Space::listed() const {
  return !lacks_unsolved_variant_ && std::ranges::all_of(branches_, &Branch::listed);
}

Point Space::default_point(std::size_t branch) const {
  return {.branch = branch, .levels = branches_.at(branch).default_levels()};
}

std::vector<Point> Space::neighbours(const Point& point) const {
  const Branch& branch = branches_[point.branch];
  std::vector<Point> found;
  std::vector<std::size_t> stuck;
  for (std::size_t i = 0; i < point.levels.size(); ++i) {
    if (point.levels[i] == inactive) continue;
    const std::size_t found_before = found.size();
    for (const Level level : levels_around(point.levels[i], level_count(branch.variant().parameters[i]))) {
      Point next = point;
      next.levels[i] = level;
      if (branch.normalize(next.levels)) found.push_back(std::move(next));
    }
    if (found.size() == found_before) stuck.push_back(i);
  }
  std::set<Levels> moves;
  for (const std::size_t parameter : stuck) {
    for (Levels& levels : branch.tied_moves(point.levels, parameter)) moves.insert(std::move(levels));
  }
  for (const Levels& levels : moves) found.push_back({.branch = point.branch, .levels = levels});
  return found;
}

Configuration Space::configuration(const Point& point) const {
  const Branch& branch = branches_[point.branch];
  return {.backend = branch.variant().backend,
          .variant = branch.variant().name,
          .parameters = branch.values_of(point.levels)};
}

std::optional<Point> Space::find(const Configuration& config) const {
  for (std::size_t i = 0; i < branches_.size(); ++i) {
    const VariantInfo& variant = branches_[i].variant();
    if (variant.backend != config.backend || variant.name != config.variant) continue;
    std::optional<Levels> levels = branches_[i].levels_of(config.parameters);
    if (!levels) continue;
    Point point{.branch = i, .levels = std::move(*levels)};
    if (configuration(point) == config) return point;
  }
  return std::nullopt;
}

}  // namespace tune
