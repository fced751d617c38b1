// Picks the line of a failed program's output that says why.
#include "plugins/common/telling_line.hpp"

#include <algorithm>

namespace common {

std::string telling_line(std::string_view output) {
  output = output.substr(0, output.find_last_not_of(" \t\r\n") + 1);
  std::size_t at = output.size();
  for (const char* word : {"error:", "error :", "error   :", "undefined reference", "Error:"})
    at = std::min(at, output.find(word));
  const std::size_t start = output.substr(0, at).rfind('\n') + 1;
  return std::string(output.substr(start, std::min<std::size_t>(output.find('\n', start) - start, 400)));
}

}  // namespace common
