// Families of input values: which count, and who fails them.
#include <tune/families.hpp>

#include <set>

#include "tests/support/catch.hpp"
#include "tests/support/instances.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

using FamilyNames = std::set<std::string>;

struct FamilyOutcome {
  FamilyNames counted;
  FamilyNames convicting;  // Those that the faulty form fails.
  std::map<std::string, std::string> skipped;
};

Configuration rows_config(const char* kind) {
  return {.backend = "cpu", .variant = "rows", .parameters = {{"kind", kind}}};
}

// Requires the two sound forms to pass on every family that counts, and all three on the usual values.
FamilyOutcome try_families(const Values& settings, std::uint64_t seed = 0) {
  InstanceWorker worker(test_plugin("families"), settings, seed);
  const std::vector<std::string> names = worker.open().families;
  REQUIRE(worker.prepare({}).empty());
  for (const char* kind : {"plain", "rounded_differently"})
    REQUIRE(worker.failure_of(rows_config(kind)).empty());
  FamilyOutcome outcome;
  for (int family = 1; std::cmp_less_equal(family, names.size()); ++family) {
    const Instance instance{.family = family};
    const std::string& name = names[family - 1];
    if (const std::string reason = worker.prepare(instance); !reason.empty()) {
      outcome.skipped[name] = reason;
      continue;
    }
    outcome.counted.insert(name);
    for (const char* kind : {"plain", "rounded_differently"}) {
      const std::string failure = worker.failure_of(rows_config(kind), instance);
      INFO(kind << " on " << name << ": " << failure);
      CHECK(failure.empty());
    }
    if (!worker.failure_of(rows_config("faulty"), instance).empty()) outcome.convicting.insert(name);
  }
  return outcome;
}

}  // namespace

TEST_CASE("families: each convicts the fault that it is for") {
  const bool from_default = GENERATE(false, true);
  const auto convicting = [&](const char* op, const char* type = "f32") {
    INFO(op << " in " << type);
    return try_families({{"op", op}, {"type", type}, {"from_default", from_default}}).convicting;
  };
  const FamilyNames with_negatives{"both signs", "normal values", "large negative values"};
  for (const char* type : {"f32", "f16", "bf16", "f8e4m3", "f8e5m2"})
    CHECK(convicting("scale", type) == with_negatives);
  for (const char* type : {"f32", "f16", "bf16"})
    CHECK(convicting("softmax", type).contains("large positive values"));
  CHECK(convicting("sigmoid") == FamilyNames{"large positive values"});
  CHECK(convicting("sign") == FamilyNames{"zeros"});
  CHECK(convicting("sort").contains("repeated values"));
}

TEST_CASE("families: one counts only where the reference is finite and well conditioned") {
  const bool from_default = GENERATE(false, true);
  const auto outcome_of = [&](const char* op) {
    return try_families({{"op", op}, {"relative", 1e-5}, {"absolute", 1e-5}, {"from_default", from_default}});
  };
  FamilyNames positive{"large positive values", "small values", "repeated values"};
  CHECK(outcome_of("log").counted == positive);
  positive.insert("zeros");
  CHECK(outcome_of("sqrt").counted == positive);
  const FamilyOutcome divide = outcome_of("divide");
  CHECK(divide.skipped.size() == 1);
  CHECK_CONTAINS(divide.skipped.at("zeros"), "finite");
  CHECK_CONTAINS(outcome_of("chaos").skipped.at("large positive values"), "not well conditioned");
}

TEST_CASE("families: a reference that overflows the output's type does not count") {
  const FamilyOutcome outcome = try_families({{"op", "sum"}, {"type", "f16"}, {"width", 2048}, {"rows", 2}});
  CHECK_CONTAINS(outcome.skipped.at("large positive values"), "too large for its type");
}

TEST_CASE("families: a sum in another order passes under a relative or an absolute tolerance alone") {
  const auto seed = GENERATE(std::uint64_t{0}, std::uint64_t{1}, std::uint64_t{2});
  for (const Values& settings : {Values{{"relative", 2e-6}, {"rows", 1}, {"width", 4096}},
                                 Values{{"absolute", 1e-5}, {"rows", 64}, {"width", 32}}}) {
    Values sum = settings;
    sum["op"] = "sum";
    const FamilyOutcome outcome = try_families(sum, seed);
    CHECK(outcome.counted.size() >= 6);
    CHECK(outcome.convicting.contains("large negative values"));
  }
}

TEST_CASE("families: none leaves a stated range") {
  const FamilyOutcome outcome = try_families({{"high", 1.0}});
  CHECK(outcome.counted == FamilyNames{"normal values", "small values", "zeros", "repeated values"});
  CHECK(outcome.convicting.empty());
  for (const ValueRange range : {ValueRange{0.1, 0.7}, ValueRange{-300, -2}, ValueRange{1, HUGE_VAL}}) {
    for (std::size_t index = 0; index < family_names.size(); ++index) {
      const auto family = static_cast<ValueFamily>(index);
      CHECK_FALSE(family_applies(family, TUNE_I32, range));
      if (!family_applies(family, TUNE_BF16, range)) continue;
      std::vector<BFloat16> values(2000, BFloat16(range.low + 0.25));
      apply_family(family, TUNE_BF16, range, values.data(), values.size(), 1);
      CHECK(std::ranges::all_of(values, [&](float value) { return range.contains(value); }));
    }
  }
}

TEST_CASE("narrow types: the default tolerance refuses 4% too much, and poison shows what was not written") {
  const bool from_default = GENERATE(false, true);
  for (const char* type : {"f16", "bf16", "f8e4m3", "f8e5m2"}) {
    for (const char* op : {"sum", "sqrt"}) {
      INFO(op << " in " << type);
      InstanceWorker worker(
          test_plugin("families"),
          {{"op", op}, {"type", type}, {"rows", 512}, {"width", 4}, {"from_default", from_default}});
      REQUIRE(worker.prepare({}).empty());
      CHECK(worker.failure_of(rows_config("rounded_differently")).empty());
      CHECK_CONTAINS(worker.failure_of(rows_config("too_large")), type[1] == '8' ? "% too large" : "are off");
      CHECK_CONTAINS(worker.failure_of(rows_config("unfinished")), "y[0]: got poison");
    }
  }
}

}  // namespace tune::test
