// Lists that keep their order and hold nothing twice.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace tune {

// Appends each of `items` whose key no item of `list` has.
template <class T, class Key = std::identity>
void append_new(std::vector<T>& list, const std::vector<T>& items, Key key = {}) {
  for (const T& item : items) {
    if (std::ranges::find(list, std::invoke(key, item), key) == list.end()) list.push_back(item);
  }
}

}  // namespace tune
