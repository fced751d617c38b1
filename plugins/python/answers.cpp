// An answer names its inputs by a hash, since a script may draw other random values in each run.
#include "plugins/python/answers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include "base/files.hpp"

namespace python {
namespace {

// Summing every element of a large output would take longer than most references.
constexpr std::size_t summed_elements = 1 << 22;

std::string hash_of_inputs(const std::vector<Block>& blocks, std::string hashes) {
  for (const Block& block : blocks) {
    if (block.role == Role::input || block.role == Role::updated)
      hashes += tune::hash_bytes({static_cast<const char*>(block.values.data), block.values.bytes()});
  }
  return tune::hash_bytes(hashes);
}

// One element of each stretch. Its place varies, since a fixed stride could miss a whole channel or column.
std::vector<double> sample_of(const Elements& values) {
  const std::size_t stretch = (values.count + summed_elements - 1) / summed_elements;
  std::minstd_rand places;  // The standard fixes its sequence, so every release takes the same elements.
  std::vector<double> sample;
  for (std::size_t start = 0; start < values.count; start += stretch)
    sample.push_back(values.at(std::min(start + places() % stretch, values.count - 1)));
  return sample;
}

}  // namespace

void keep_answers(const tune::Problem& problem, const std::vector<Block>& blocks,
                  const std::string& other_inputs, const std::vector<Result>& results,
                  std::span<const std::byte> reference) {
  const std::string inputs = hash_of_inputs(blocks, other_inputs);
  const std::vector<Expectation> expectations = expectations_in(reference, results);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto& [values, allowance] = expectations[i];
    const std::string shape = fmt::format("[{}]", fmt::join(results[i].shape, ","));
    if (!tune::is_real(values.type) && allowance.absolute == 0) {
      const std::string exact =
          shape + tune::hash_bytes({static_cast<const char*>(values.data), values.bytes()});
      problem.keep_answer(results[i].name, std::as_bytes(std::span(exact)), {}, {}, inputs);
      continue;
    }
    const tune::Tolerance tolerance{
        .relative = allowance.relative,
        .absolute = allowance.absolute + allowance.share * allowance.magnitudes.scale};
    problem.keep_answer(results[i].name, std::as_bytes(std::span(shape)), sample_of(values), tolerance,
                        inputs);
  }
}

}  // namespace python
