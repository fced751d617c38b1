// The parts of an exported header that are the same for every table. Each has a guard, since several headers
// may meet in one file; whoever changes one must raise the number in its guard and in the namespace.
#pragma once

#include <string_view>

namespace tune {

// Values, named sizes, the lookup and the dispatch.
std::string_view header_lookup_code();
// The operations of the expression language. It follows the other, if a table has rules.
std::string_view header_arithmetic_code();

}  // namespace tune
