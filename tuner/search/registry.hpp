// Lets a strategy's own file add it to the list.
#pragma once

#include "tuner/search/strategy.hpp"

namespace tune {

using StrategyFactory = std::unique_ptr<Strategy> (*)(const SearchContext&);

bool register_strategy(const char* name, StrategyFactory factory) noexcept;

// Use as: const bool registered = register_strategy<MySearch>("name");
template <class Search>
bool register_strategy(const char* name) noexcept {
  return register_strategy(name, [](const SearchContext& context) -> std::unique_ptr<Strategy> {
    return std::make_unique<Search>(context);
  });
}

}  // namespace tune
