// The valid configurations of a problem, over all its variants.
#include "tuner/space/space.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tune {
namespace {

constexpr int neighbour_reach = 8;

// Whether two of a parameter's `count` levels, `distance` apart, are neighbours. Far steps in powers of two
// let a long axis be crossed quickly.
bool are_neighbours(int distance, int count) {
  if (distance == 0) return false;
  if (count <= 4 * neighbour_reach || distance <= neighbour_reach) return true;
  return std::has_single_bit(static_cast<unsigned>(distance));
}

std::vector<Constraint> constraints_of(const VariantInfo& variant, const std::vector<Constraint>& extra) {
  std::vector<Constraint> all;
  all.reserve(variant.constraints.size() + extra.size());
  for (const std::string& text : variant.constraints) all.push_back({.text = text, .origin = "the plugin"});
  all.insert(all.end(), extra.begin(), extra.end());
  return all;
}

// Names the first constraint that, with those before it, leaves nothing.
std::string why_empty(const VariantInfo& variant, const std::vector<Constraint>& all, const Values& constants,
                      const std::vector<Parameter>& foreign) {
  std::vector<Constraint> applied;
  for (const Constraint& constraint : all) {
    applied.push_back(constraint);
    const Branch branch(variant, applied, constants, foreign);
    if (!branch.empty()) continue;
    return fmt::format("\"{}\" ({}) leaves {}/{} none{}", printable(constraint.text), constraint.origin,
                       variant.backend, variant.name, branch.listed() ? "" : " that sampling can find");
  }
  return {};
}

}  // namespace

Space::Space(const std::vector<VariantInfo>& variants, const std::vector<Constraint>& constraints,
             const Values& constants, std::vector<Parameter> unused) {
  std::vector<Parameter> foreign = std::move(unused);
  for (const VariantInfo& variant : variants) {
    foreign.insert(foreign.end(), variant.parameters.begin(), variant.parameters.end());
  }
  for (const VariantInfo& variant : variants) {
    Branch branch(variant, constraints_of(variant, constraints), constants, foreign);
    if (!branch.empty()) branches_.push_back(std::move(branch));
  }
  if (!branches_.empty()) return;
  std::string message = "no configuration is valid:";
  for (const VariantInfo& variant : variants) {
    message += "\n  " + why_empty(variant, constraints_of(variant, constraints), constants, foreign);
  }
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
  return std::ranges::all_of(branches_, &Branch::listed);
}

Point Space::default_point(std::size_t branch) const {
  return {.branch = branch, .levels = branches_.at(branch).default_levels()};
}

std::vector<Point> Space::neighbours(const Point& point) const {
  const Branch& branch = branches_[point.branch];
  std::vector<Point> found;
  for (std::size_t i = 0; i < point.levels.size(); ++i) {
    if (point.levels[i] == inactive) continue;
    const int here = point.levels[i];
    const int count = static_cast<int>(branch.variant().parameters[i].values.size());
    for (int level = 0; level < count; ++level) {
      if (!are_neighbours(std::abs(level - here), count)) continue;
      Point next = point;
      next.levels[i] = static_cast<Level>(level);
      if (branch.normalize(next.levels)) found.push_back(std::move(next));
    }
  }
  return found;
}

Configuration Space::configuration(const Point& point) const {
  const VariantInfo& variant = branches_[point.branch].variant();
  Configuration config{.backend = variant.backend, .variant = variant.name};
  for (std::size_t i = 0; i < point.levels.size(); ++i) {
    const Parameter& parameter = variant.parameters[i];
    if (point.levels[i] != inactive) config.parameters[parameter.name] = parameter.values[point.levels[i]];
  }
  return config;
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
