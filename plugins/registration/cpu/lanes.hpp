// Searches with a query in each lane of a vector.
#pragma once

#include "plugins/registration/space.hpp"

namespace registration {

// For the queries from `first` to `end`, trying every target, `tile` (4 or 8) at a time.
void search_all(const Search& search, int cloud, int first, int end, int tile);

// For those at these places of the order of `queries`.
void search_index(const Search& search, const Index& queries, const Index& targets, int cloud, int first,
                  int end);

}  // namespace registration
