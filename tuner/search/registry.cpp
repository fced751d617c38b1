// The list of strategies.
#include "tuner/search/registry.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace tune {
namespace {

constexpr const char* default_strategy = "model";

std::map<std::string, StrategyFactory>& factories() {
  static std::map<std::string, StrategyFactory> all;
  return all;
}

}  // namespace

bool register_strategy(const char* name, StrategyFactory factory) noexcept {
  return factories().emplace(name, factory).second;
}

std::vector<std::string> strategy_names() {
  std::vector<std::string> names{default_strategy};
  for (const auto& [name, factory] : factories()) {
    if (name != default_strategy) names.push_back(name);
  }
  return names;
}

std::string strategy_for(const std::string& asked, const Space& space, std::optional<std::uint64_t> trials) {
  if (!asked.empty()) return asked;
  const bool covers_space = space.listed() && trials && static_cast<double>(*trials) >= space.size();
  return covers_space ? "exhaustive" : default_strategy;
}

std::unique_ptr<Strategy> make_strategy(const std::string& name, const SearchContext& context) {
  const auto found = factories().find(name);
  if (found == factories().end()) throw InputError("{}", unknown_name("strategy", name, strategy_names()));
  return found->second(context);
}

}  // namespace tune
