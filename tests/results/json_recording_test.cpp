// Random Kernel Tuner caches and T4 files read back as they were written.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/random.hpp"
#include "base/text.hpp"
#include "results/formats/recordings/recording.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

struct WrittenEntry {
  Trial expected;
  Words parameters;  // As members of a JSON object.
};

WrittenEntry random_written_entry(Random& random) {
  const std::vector<std::pair<Value, std::string>> modes{{Value("plain"), R"("plain")"},
                                                         {Value("a,b:}]"), R"("a,b:}]")"},
                                                         {Value("\"NaN\\"), R"("\"NaN\\")"},
                                                         {Value("3.10"), R"("3.10")"},
                                                         {Value("\u00B5"), R"("\u00b5")"},
                                                         {Value(true), "true"},
                                                         {Value(0.5), "0.5"}};
  const auto& [mode, spelling] = modes[random.below(modes.size())];
  const auto block = static_cast<std::int64_t>(random.below(5000)) - 100;
  std::optional<double> time_ms;
  if (random.below(5) > 0) time_ms = static_cast<double>(1 + random.below(1 << 20)) / 64;
  WrittenEntry entry{.expected = recorded_trial({{"block", block}, {"mode", mode}}, time_ms),
                     .parameters = {"\"block\": " + std::to_string(block), "\"mode\":" + spelling}};
  if (time_ms) {
    entry.expected.energy_j = static_cast<double>(1 + random.below(1000));
  } else {
    entry.expected.status = Status::crashed;
  }
  return entry;
}

// Its members are in a random order, with random space between them.
std::string shuffled_json_object(Words members, Random& random) {
  for (std::size_t left = members.size(); left > 1; --left)
    std::swap(members[left - 1], members[random.below(left)]);
  const std::string space = Words{"", " ", "\n\t", "\r\n  "}[random.below(4)];
  return "{" + space + join(members, "," + space) + space + "}";
}

std::string written_for_cache(const WrittenEntry& entry, Random& random) {
  Words members = entry.parameters;
  members.emplace_back(R"("compile_time": NaN)");
  if (entry.expected.time_ms) {
    members.push_back(fmt::format(R"("time": {})", *entry.expected.time_ms));
    members.push_back(fmt::format(R"("nvml_energy": {})", entry.expected.energy_j.value_or(0)));
  } else {
    members.push_back(Words{R"("time")", R"("__error__")"}[random.below(2)] + R"(: "RuntimeFailedConfig")");
  }
  return shuffled_json_object(members, random);
}

// The file's metadata names microseconds.
std::string written_for_t4(const WrittenEntry& entry, Random& random) {
  const std::string configuration = "\"configuration\": " + shuffled_json_object(entry.parameters, random);
  if (!entry.expected.time_ms)
    return shuffled_json_object({configuration, R"("invalidity": "runtime")"}, random);
  const std::vector<std::pair<std::string, double>> units{
      {"ms", 1}, {"", 1e3}, {"Nanoseconds", 1e6}, {"s", 1e-3}};
  const auto& [unit, per_ms] = units[random.below(units.size())];
  const std::string measurements = fmt::format(
      R"("measurements": [{{"name": "energy", "value": {}, "unit": "mJ"}}, {{"name": "time", "value": {}, "unit": "{}"}}])",
      entry.expected.energy_j.value_or(0) * 1000, *entry.expected.time_ms * per_ms, unit);
  return shuffled_json_object({configuration, R"("invalidity": "correct")", measurements}, random);
}

void require_rows_read_back(const std::string& text, const RecordedTrials& expected) {
  INFO(text);
  const auto is_close = [](std::optional<double> read, std::optional<double> written) {
    return read.has_value() == written.has_value() &&
           std::abs(read.value_or(0) - written.value_or(0)) <= 1e-12 * written.value_or(0);
  };
  const RecordedTrials rows = parse_recording(text, "f").rows;
  REQUIRE(std::ranges::equal(rows, expected, {}, &Trial::config, &Trial::config));
  REQUIRE(std::ranges::equal(rows, expected, {}, &Trial::status, &Trial::status));
  REQUIRE(std::ranges::equal(rows, expected, is_close, &Trial::time_ms, &Trial::time_ms));
  REQUIRE(std::ranges::equal(rows, expected, is_close, &Trial::energy_j, &Trial::energy_j));
}

}  // namespace

TEST_CASE("random caches and T4 files read back the same in every style") {
  Random random(16);
  for (int round = 0; round < 100; ++round) {
    RecordedTrials expected;
    Words cache;
    Words results;
    for (std::size_t left = 1 + random.below(12); left > 0; --left) {
      const WrittenEntry entry = random_written_entry(random);
      expected.push_back(entry.expected);
      cache.push_back(fmt::format("\"{},x\": {}", left, written_for_cache(entry, random)));
      results.push_back(written_for_t4(entry, random));
    }
    const std::string start = Words{"", "\xEF\xBB\xBF", "\n "}[random.below(3)];
    // A cache that is still being written does not end.
    const std::string end = Words{"}}\n", ",", "", ",\n\"0,x\": {\"block\": 1"}[random.below(4)];
    require_rows_read_back(fmt::format(R"({}{{"tune_params_keys": ["block", "mode"], "cache": {{{}{})", start,
                                       join(cache, ",\n"), end),
                           expected);
    const Words members{R"("metadata": {"timeunit": "microseconds"})",
                        "\"results\": [" + join(results, ",") + "]"};
    require_rows_read_back(start + shuffled_json_object(members, random), expected);
  }
}

}  // namespace tune::test
