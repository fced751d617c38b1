// Searches with a query in each lane of a vector.
#pragma once

#include "plugins/registration/spatial_index.hpp"

namespace registration {

// For the queries from `first` to `end`, trying every target, `tile` (4 or 8) at a time.
void search_all(const Search& search, int cloud, int first, int end, int tile);

// For the queries at the positions from `first` to `end` of their own index, `queries`.
void search_index(const Search& search, const Index& queries, const Index& targets, int cloud, int first,
                  int end);

}  // namespace registration
