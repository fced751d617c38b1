// Reads the rows member by member, since a counter may be a bare NaN, which is no JSON.
#include "plugins/command/benchmark_times.hpp"

#include <algorithm>
#include <cmath>

#include "base/json_members.hpp"
#include "base/time_units.hpp"
#include "plugins/common/described.hpp"

namespace command {
namespace {

using common::Json;
using Row = std::vector<tune::JsonMember>;

// Null if it is missing or malformed.
Json field_of(const Row& row, std::string_view quoted_key) {
  const tune::JsonMember* member = tune::member_named(row, quoted_key);
  if (member == nullptr || member->value.starts_with('[') || member->value.starts_with('{')) return {};
  const Json value = Json::parse(member->value, nullptr, false);
  return value.is_discarded() ? Json() : value;
}

std::string text_field(const Row& row, std::string_view quoted_key) {
  const Json value = field_of(row, quoted_key);
  return value.is_string() ? value.get<std::string>() : "";
}

double time_of_row_ms(const Row& row, const std::string& name) {
  const Json time = field_of(row, R"("real_time")");
  const std::optional<double> unit_ms = tune::milliseconds_per(text_field(row, R"("time_unit")"));
  const double time_ms = time.is_number() && unit_ms ? time.get<double>() * *unit_ms : 0;
  if (!(time_ms > 0) || std::isinf(time_ms))
    throw tune::Wrong("the benchmark " + name + " has no positive time");
  return time_ms;
}

// Two benchmarks may have one name. The later ones get " #2" and so on, as in tune suite.
class UniqueNames {
 public:
  std::string of(const Row& row) {
    const std::string name = text_field(row, R"("run_name")");
    const Json place{field_of(row, R"("family_index")"), field_of(row, R"("per_family_instance_index")")};
    std::vector<Json>& places = places_[name];
    if (std::ranges::count(places, place) == 0) places.push_back(place);
    const auto number = std::ranges::find(places, place) - places.begin() + 1;
    return number == 1 ? name : name + " #" + std::to_string(number);
  }

 private:
  std::map<std::string, std::vector<Json>> places_;
};

}  // namespace

void ask_for_benchmark_file(Invocation& invocation, const std::filesystem::path& file) {
  invocation.variables.push_back("BENCHMARK_OUT=" + file.string());
  invocation.variables.emplace_back("BENCHMARK_OUT_FORMAT=json");
  // A flag overrides its variable, and the last flag stands.
  const auto is_such_a_flag = [](const std::string& word) { return word.starts_with("--benchmark_out"); };
  if (std::ranges::any_of(invocation.words, is_such_a_flag))
    invocation.words.insert(invocation.words.end(),
                            {"--benchmark_out=" + file.string(), "--benchmark_out_format=json"});
}

BenchmarkTimes parse_benchmark_times(std::string_view json) {
  const Row top = tune::json_members(json);
  if (top.empty()) return {};
  const tune::JsonMember* list = tune::member_named(top, R"("benchmarks")");
  if (list == nullptr || !list->whole || !list->value.ends_with(']'))
    throw tune::Wrong("the program ended before its benchmarks did");
  std::map<std::string, std::vector<double>> repetitions_ms;
  BenchmarkTimes times;
  UniqueNames names;
  for (const tune::JsonMember& entry : tune::json_members(list->value)) {
    const Row row = tune::json_members(entry.value);
    const std::string name = names.of(row);
    if (field_of(row, R"("error_occurred")") == true)
      throw tune::Wrong("the benchmark " + name + " failed: " + text_field(row, R"("error_message")"));
    if (field_of(row, R"("skipped")") == true) continue;
    if (text_field(row, R"("run_type")") == "iteration")
      repetitions_ms[name].push_back(time_of_row_ms(row, name));
    // A program may report only its aggregates.
    if (text_field(row, R"("aggregate_name")") == "median") times[name] = time_of_row_ms(row, name);
  }
  for (auto& [name, all] : repetitions_ms) {
    std::ranges::sort(all);
    times[name] = (all[all.size() / 2] + all[(all.size() - 1) / 2]) / 2;
  }
  return times;
}

void require_same_benchmarks(const BenchmarkTimes& times, const std::set<std::string>& expected) {
  for (const std::string& name : expected) {
    if (!times.contains(name))
      throw tune::Wrong("it has no time for the benchmark " + name + ", which the first configuration has");
  }
  for (const auto& [name, time_ms] : times) {
    if (!expected.contains(name))
      throw tune::Wrong("it has the benchmark " + name + ", which the first configuration lacks");
  }
}

double geometric_mean_ms(const BenchmarkTimes& times) {
  double sum = 0;
  for (const auto& [name, time_ms] : times) sum += std::log(time_ms);
  return std::exp(sum / static_cast<double>(times.size()));
}

}  // namespace command
