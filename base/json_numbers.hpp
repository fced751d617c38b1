// The spelling of numbers, which a JSON parser would lose.
#pragma once

#include <string>
#include <string_view>

namespace tune {

// The same valid JSON, with each number as a string: [0.10, 2] gives ["0.10", "2"].
std::string with_quoted_numbers(std::string_view json);

// The usual spelling of a real: the fewest digits that give it again, with a point or an exponent.
std::string real_text(double real);

}  // namespace tune
