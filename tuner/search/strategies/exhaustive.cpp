// Exhaustive search: variant by variant, in sorted order.
#include "tuner/search/registry.hpp"

namespace tune {
namespace {

class ExhaustiveSearch final : public Strategy {
 public:
  using Strategy::Strategy;

 private:
  std::optional<Point> propose() override {
    while (branch_ < space().branches().size()) {
      last_ = space().branches()[branch_].after(last_);
      if (!last_) {
        ++branch_;
        continue;
      }
      Point point{.branch = branch_, .levels = *last_};
      if (is_new(point)) return point;
    }
    return std::nullopt;
  }

  std::size_t branch_ = 0;
  std::optional<Levels> last_;
};

const bool exhaustive_registered = register_strategy<ExhaustiveSearch>("exhaustive");

}  // namespace
}  // namespace tune
