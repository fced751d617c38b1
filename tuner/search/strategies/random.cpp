// Random search: every configuration is as likely as any other.
#include "tuner/search/registry.hpp"

namespace tune {
namespace {

class RandomSearch final : public Strategy {
 public:
  using Strategy::Strategy;

 private:
  std::optional<Point> propose() override { return random_new_point(); }
};

const bool random_registered = register_strategy<RandomSearch>("random");

}  // namespace
}  // namespace tune
