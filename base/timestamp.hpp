// Reads the dates and times that other programs write.
#pragma once

#include <string>
#include <string_view>

namespace tune {

// The moment in the form of utc_now(). The text is ISO 8601, with a T or a space before the time, and with Z,
// UTC, GMT or an offset after it. A date alone is its midnight in UTC. Throws InputError.
std::string utc_timestamp(std::string_view text);

}  // namespace tune
