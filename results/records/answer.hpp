// A digest of a program's output that can tell, within a tolerance, whether a later output is the same.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "results/records/fields.hpp"

namespace tune {

// The values are cut into at most 1,024 blocks. If each value stays within its tolerance, then a block's sum
// stays within the sum of its tolerances, whatever sign each value is given. So a sound output never differs,
// and up to 1,024 values are compared one by one.
struct Answer {
  std::string name;
  std::string key;                    // A hash of the name, which redaction may change.
  std::optional<std::uint64_t> seed;  // Of generated inputs.
  std::string exact_hash;             // Of the part that must stay equal.
  std::uint64_t count = 0;            // Of the values.
  std::vector<double> sums;           // By block.
  std::vector<double> signed_sums;    // With pseudo-random signs, which shows values that trade places.
  std::vector<double> bounds;         // How far a block's sums may move.
  std::string inputs_hash;            // Empty if the problem and the seed determine the inputs.
  TUNE_FIELDS(name, key, seed, exact_hash, count, sums, signed_sums, bounds, inputs_hash)
};

struct AnswerParts {
  std::string_view exact;
  std::span<const double> values;
  double relative = 0;
  double absolute = 0;
};

Answer make_answer(const std::string& name, const AnswerParts& parts);

// How `after` differs from `before`, as a clause; empty if it does not.
std::string answer_difference(const Answer& before, const Answer& after);

}  // namespace tune
