// Winners as a header and as TOML.
#include "tests/support/catch.hpp"
#include "tests/support/invented.hpp"

namespace tune::test {
namespace {

// Its winner is `block`; block=64 otherwise takes `cost_64` times as long, and the rest three times.
Run won_by(const Invented& spec, std::int64_t block, double cost_64, const char* capability) {
  Run run = invent(spec);
  run.header.gpu->compute_capability = capability;
  for (const std::int64_t other : {64, 128, 256})
    run.trials.record({tiled(other), Status::ok, Verified::final, "",
                       other == block ? 1
                       : other == 64  ? cost_64
                                      : 3});
  run.summary->best = tiled(block);
  return run;
}

}  // namespace

TEST_CASE("the header compiles alone, and looks up by device, then capability, then best worst case") {
  const Sandbox sandbox;
  store(sandbox, "r/1.jsonl", won_by({.machine = "A"}, 64, 1, "9.0"));
  store(sandbox, "r/2.jsonl", won_by({.machine = "B"}, 128, 1.2, "8.6"));
  store(sandbox, "r/3.jsonl", won_by({.machine = "B", .n = 1000}, 256, 5, "8.6"));
  Run odd = hostile_run({});
  Configuration config{
      "cpu",
      hostile,
      {{"class", hostile + "?\?/\n"}, {"share", 0.5}, {"on", true}, {"big", std::int64_t{1} << 40}}};
  odd.trials.record({config, Status::ok, Verified::final, "", 0.1});
  odd.summary->best = config;
  store(sandbox, "r/4.jsonl", odd);
  Run unchecked = won_by({.machine = "C"}, 64, 1, "7.5");
  unchecked.trials.record({tiled(512), Status::ok, Verified::screened, "", 0.1});
  unchecked.summary->best = tiled(512);
  store(sandbox, "r/5.jsonl", unchecked);

  CHECK_CONTAINS(sandbox.tune({"export", "r", "--out", "tuned.hpp"}).err, "r/5.jsonl is left out");
  CHECK(sandbox.tune({"export", "r/4.jsonl", "r/3.jsonl", "r/2.jsonl", "r/1.jsonl", "--format", "header"})
            .out == sandbox.read("tuned.hpp"));
  sandbox.write("main.cpp", R"(#include "tuned.hpp"
#include "tuned.hpp"
#include <cstdio>
namespace demo = tuned::demo;
static_assert(demo::index_for(nullptr, 0, 2000) == -1);
static_assert(demo::config_count == 3 && demo::lookup("B", 86, 100).block == 128);
template <int Block> int kernel() { return Block; }
int main() {
  const auto run = [](const char* device, int capability, long n) {
    std::printf("%d ", demo::dispatch(demo::index_for(device, capability, n), [](auto i) { return kernel<demo::configs[decltype(i)::value].block>(); }));
  };
  run("B", 0, 300); run("B", 0, 320); run("A", 86, 1e9); run("other", 86, 100); run("other", 75, 100); run(nullptr, 50, 2000);
})");
  CHECK(sandbox.shell("c++ -std=c++17 -Wall -Wextra -Wshadow -pedantic -Werror main.cpp -o main && ./main") ==
        "128 256 64 128 64 256 ");

  sandbox.tune({"export", "r", "--out", "tuned.toml"});
  CHECK_CONTAINS(sandbox.read("tuned.toml"),
                 "[[demo.rows]]\nconfig = 2\ndevice = \"B\"\nproblem = { n = 1000 }\n");
  // It is TOML: only its keys are unknown.
  CHECK_CONTAINS(sandbox.refusal({"--config", "tuned.toml"}), "unknown key");
  CHECK_CONTAINS(sandbox.refusal({"export", "r/5.jsonl", "--format", "header"}),
                 "none of these runs has a checked winner");
  Run warm = invent({.machine = "A"});
  warm.header.method.warm_cache = true;
  store(sandbox, "r/6.jsonl", warm);
  CHECK_CONTAINS(sandbox.refusal({"export", "r", "--format", "header"}), "export one kind at a time");
}

}  // namespace tune::test
