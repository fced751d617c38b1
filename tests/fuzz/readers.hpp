// Every reader of users' input, behind one signature, for the property tests and for libFuzzer.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace tune::test {

struct Reader {
  std::string name;
  // Reads the bytes and checks what came out. False for a clear refusal; any other exception is a bug.
  std::function<bool(const std::string&)> accepts;
  std::vector<std::string> samples;  // Valid inputs.
};

const std::vector<Reader>& readers();

}  // namespace tune::test
