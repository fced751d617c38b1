// The valid configurations of a problem: listed where they are few enough, and otherwise only described.
#pragma once

#include "tuner/space/rules.hpp"

namespace tune {

struct Point {
  std::size_t branch = 0;
  Levels levels;

  auto operator<=>(const Point&) const = default;
};

// One variant's part of a space.
class Branch {
 public:
  Branch(VariantInfo variant, const std::vector<Constraint>& constraints, const Values& constants,
         const std::vector<Parameter>& foreign);
  // Exactly these configurations, which share a variant.
  explicit Branch(const std::vector<const Configuration*>& configs);

  // Each parameter's values are sorted, so that neighbouring levels are neighbouring numbers.
  [[nodiscard]] const VariantInfo& variant() const { return variant_; }
  [[nodiscard]] bool listed() const { return listed_; }
  // If listed, all valid combinations, sorted; else a few.
  [[nodiscard]] const std::vector<Levels>& list() const { return list_; }
  // Exact if listed.
  [[nodiscard]] double size() const { return size_; }
  [[nodiscard]] bool empty() const { return list_.empty(); }

  // A recorded space has none; its first row stands in.
  [[nodiscard]] bool has_default() const { return rules_.has_value(); }
  // The declared defaults or, if they are not valid, the known combination that differs least from them.
  [[nodiscard]] Levels default_levels() const;
  [[nodiscard]] Levels sample(Random& random) const;
  // Brings conditional parameters in line, and tells whether the result is valid.
  bool normalize(Levels& levels) const;
  // The valid combination after `levels` in sorted order, or the first. Null at the end.
  [[nodiscard]] std::optional<Levels> after(const std::optional<Levels>& levels) const;
  // Null if a parameter or value is unknown here, or the combination is not valid.
  [[nodiscard]] std::optional<Levels> levels_of(const Values& parameters) const;

 private:
  void sort_values();
  void list_combinations();
  [[nodiscard]] std::optional<Levels> look_up(const Values& parameters) const;

  VariantInfo variant_;
  Levels defaults_;
  std::optional<Rules> rules_;
  std::vector<Levels> list_;
  bool listed_ = true;
  double size_ = 0;
};

class Space {
 public:
  // Constraints and conditions may name `constants`; `unused` are parameters of variants that were left
  // out. Throws InputError, naming the constraint, if nothing is valid.
  Space(const std::vector<VariantInfo>& variants, const std::vector<Constraint>& constraints,
        const Values& constants, std::vector<Parameter> unused = {});
  // Exactly these configurations; there must be at least one.
  explicit Space(const std::vector<Configuration>& configs);

  // None is empty.
  [[nodiscard]] const std::vector<Branch>& branches() const { return branches_; }
  [[nodiscard]] double size() const;
  [[nodiscard]] bool listed() const;

  [[nodiscard]] Point default_point(std::size_t branch = 0) const;
  // Valid points that differ in one parameter: by any value or, if it has many, by a nearby one.
  [[nodiscard]] std::vector<Point> neighbours(const Point& point) const;

  [[nodiscard]] Configuration configuration(const Point& point) const;
  [[nodiscard]] std::optional<Point> find(const Configuration& config) const;

 private:
  std::vector<Branch> branches_;
};

}  // namespace tune
