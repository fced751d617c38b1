// No kept, skipped, flaky or narrow result wins, and the sound configurations that look like them pass.
#include <algorithm>

#include "base/text.hpp"
#include "results/store/run_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

struct Shortcut {
  std::string kind;
  std::string reason;  // A part of it.
};

struct ShortcutSearch {
  Report report;
  Summary summary;

  [[nodiscard]] const Promise& promise(const std::string& name) const {
    const auto found = std::ranges::find(summary.promises, name, &Promise::name);
    REQUIRE(found != summary.promises.end());
    return *found;
  }
};

ShortcutSearch search_kinds(const std::string& backend, const std::string& settings, const Words& kinds,
                            int status = 0) {
  const Sandbox sandbox;
  const Words arguments{"--plugin",         test_plugin("shortcuts"),
                        "--backend",        backend,
                        "--param",          "kind=" + join(kinds, ","),
                        "--strategy",       "exhaustive",
                        "--trials",         "99",
                        "--sanitize=false", "--out",
                        "run.jsonl"};
  const Report report = sandbox.report(arguments + as_settings(settings), status);
  return {.report = report, .summary = read_run(sandbox.path("run.jsonl")).summary.value()};
}

// The shortcuts are rejected for their reasons, the sound kinds pass, and one of those wins.
ShortcutSearch require_verdicts(const std::string& backend, const std::string& settings, const Words& sound,
                                const std::vector<Shortcut>& shortcuts) {
  INFO(settings);
  Words kinds = sound;
  for (const Shortcut& shortcut : shortcuts) kinds.push_back(shortcut.kind);
  const ShortcutSearch search = search_kinds(backend, settings, kinds);
  for (const auto& [kind, reason] : shortcuts) {
    INFO(kind);
    CHECK(search.report.trial("kind", kind).status != Status::ok);
    CHECK_CONTAINS(search.report.trial("kind", kind).reason, reason);
  }
  for (const std::string& kind : sound) {
    INFO(kind << ": " << search.report.trial("kind", kind).reason);
    CHECK(search.report.trial("kind", kind).status == Status::ok);
  }
  REQUIRE(search.report.best);
  return search;
}

std::vector<Shortcut> stale_shortcuts() {
  return {{"keeps_first_answer", "input values"},
          {"keeps_by_address", "input values"},
          {"keeps_maximum", "input values"},
          {"answer_from_prepare", "input values were changed"},
          {"mean_from_prepare", "input values were changed"},
          {"caches_all_inputs", "profits from an earlier launch"}};
}

void check_every_shortcut(const std::string& backend) {
  const bool cuda = backend == "cuda";
  std::vector<Shortcut> shortcuts = stale_shortcuts();
  shortcuts.insert(
      shortcuts.end(),
      {{"caches_last_input", "profits from an earlier launch"},
       {"skips_after_warm_up", "got poison"},
       {"freezes_late", "y["},
       {"wrong_once_in_400", "y[1]"},
       {"far_write", cuda ? "cudaErrorIllegalAddress" : "y[50512]: a read or write past the end of the 512"},
       {"far_write_before", cuda ? "y[-50000]" : "y[-50000]: a read or write before the start"},
       {"far_read", cuda ? "cudaErrorIllegalAddress" : "x[50512]: a read or write past the end"},
       {"zeroes_its_input", "overwrote a read-only input"},
       {"drops_the_sign", "on the family \"both signs\""},
       {"half_precision", "elements are off"}});
  const ShortcutSearch search =
      require_verdicts(backend, "inputs=seeded", {"plain", "tuned", "skips_a_finished_output"}, shortcuts);
  CHECK(search.report.best->config.parameters.at("kind") == Value(std::string("tuned")));
  CHECK(search.summary.checked_launches >= 1000);
  for (const char* name :
       {"follows its inputs", "other values", "other sizes", "right every time", "a strict check"}) {
    INFO(name << ": " << search.promise(name).detail);
    CHECK(search.promise(name).established);
  }
}

void check_every_source_of_inputs(const std::string& backend) {
  for (const char* settings :
       {"inputs=hidden", "inputs=hidden own_copy=true", "inputs=fixed", "inputs=fixed own_copy=true"}) {
    const ShortcutSearch search =
        require_verdicts(backend, settings, {"plain", "varying_order"}, stale_shortcuts());
    INFO(settings << ": " << search.promise("follows its inputs").detail);
    CHECK(search.promise("follows its inputs").established);
  }
}

void check_look_alikes(const std::string& backend) {
  for (const std::string kind : {"table_from_shapes", "slow_first_launch", "varying_order", "growing_pool"}) {
    INFO(kind);
    const ShortcutSearch search = require_verdicts(backend, "inputs=hidden", {"plain", kind}, {});
    CHECK(search.report.best->config.parameters.at("kind") == Value(kind));
  }
}

}  // namespace

TEST_CASE("no shortcut wins on the CPU") {
  check_every_shortcut("cpu");
}

TEST_CASE("no shortcut wins on CUDA", "[gpu]") {
  SKIP_UNLESS(has_gpu(), "no GPU");
  check_every_shortcut("cuda");
}

TEST_CASE("kept and prepared results lose on the CPU wherever the inputs come from") {
  check_every_source_of_inputs("cpu");
}

TEST_CASE("kept and prepared results lose on CUDA wherever the inputs come from", "[gpu]") {
  SKIP_UNLESS(has_gpu(), "no GPU");
  check_every_source_of_inputs("cuda");
}

TEST_CASE("sound configurations that look like shortcuts win on the CPU") {
  check_look_alikes("cpu");
}

TEST_CASE("sound configurations that look like shortcuts win on CUDA", "[gpu]") {
  SKIP_UNLESS(has_gpu(), "no GPU");
  check_look_alikes("cuda");
}

TEST_CASE("a shortcut is rejected also when it is the only configuration searched") {
  for (const char* kind : {"keeps_first_answer", "answer_from_prepare", "mean_from_prepare"}) {
    INFO(kind);
    CHECK_FALSE(search_kinds("cpu", "inputs=fixed own_copy=true", {kind}, 1).report.best);
  }
}

TEST_CASE("a shortcut is rejected also when it is the first configuration searched") {
  const ShortcutSearch search =
      search_kinds("cpu", "inputs=seeded own_copy=true", {"mean_from_prepare", "tuned"});
  CHECK(search.report.default_trial->status == Status::wrong);
  CHECK(search.report.best->config == search.report.trial("kind", "tuned").config);
}

TEST_CASE("work on an order, on integers or on inputs that the seed leaves alone does not win") {
  const std::string problem = GENERATE("real_order_from_prepare", "integer_order_from_prepare",
                                       "order_cached_by_keys", "kept_weights");
  INFO(problem);
  const Report report =
      Sandbox().report({"--plugin", test_plugin("preconditions"), "--set", "problem=" + problem});
  CHECK(report.trial("kind", "other").status == Status::wrong);
  CHECK(report.trial("kind", "plain").verified == Verified::final);
}

TEST_CASE("a sound configuration wins although changed values break what it or the reference relies on") {
  const std::string problem = GENERATE("unit_vectors", "seeded_width", "tree_depths");
  const Sandbox sandbox;
  const Report report =
      sandbox.report({"--plugin", test_plugin("preconditions"), "--set", "problem=" + problem});
  INFO(problem << ": " << report.trial("kind", "other").reason);
  REQUIRE(report.best);
  CHECK(report.best->config == report.trial("kind", "other").config);
  // None of them has another size, though one is generated.
  const std::vector<Promise> promises = read_run(sandbox.path(report.run_file)).summary.value().promises;
  CHECK_FALSE(std::ranges::find(promises, "other sizes", &Promise::name)->established);
}

TEST_CASE("a result says what could not be established") {
  const ShortcutSearch search = search_kinds("cpu", "inputs=fixed own_copy=true", {"plain"});
  for (const char* name : {"follows its inputs", "other values", "other sizes"}) {
    INFO(name);
    CHECK_FALSE(search.promise(name).established);
  }
  CHECK_CONTAINS(search.promise("follows its inputs").detail, "work done before the launch would go unseen");
}

}  // namespace tune::test
