// Where a shipped table gives a configuration, and where it does not.
#include "results/store/description.hpp"
#include "tests/support/programs.hpp"
#include "tests/support/shipped.hpp"

namespace tune::test {
namespace {

// Tile 64 wins at n = 64, and tile 8 at n = 1000.
std::vector<Run> two_sizes(Searched spec) {
  spec.problem["n"] = std::int64_t{64};
  spec.winner = tile_of(64);
  const Run small = searched(spec);
  spec.problem["n"] = std::int64_t{1000};
  spec.winner = tile_of(8);
  return {small, searched(spec)};
}

std::vector<Run> all_runs(const std::vector<std::vector<Run>>& groups) {
  std::vector<Run> runs;
  for (const std::vector<Run>& group : groups) runs.insert(runs.end(), group.begin(), group.end());
  return runs;
}

Run failing(Run run, const Values& parameters, Status status) {
  Configuration config = *run.summary->default_config;
  config.parameters = parameters;
  run.trials.record({.config = config, .status = status});
  if (run.summary->best == config) run.summary->best.reset();
  return run;
}

// As a config file's problem.
Run as_described(Run run) {
  run.header.problem.insert({{"name", run.header.plugin}, {"folder", "work"}, {"parameters", "{}"}});
  run.header.path_settings = {"folder"};
  return run;
}

}  // namespace

TEST_CASE("a lookup gives the nearest allowed winner, else the default, else none") {
  const Shipped shipped(all_runs({
      two_sizes({.fallback = tile_of(2), .constraints = {"n % tile == 0"}}),
      two_sizes({.plugin = "fixed", .problem = {{"k", std::int64_t{128}}}, .constraints = {"k % tile == 0"}}),
      two_sizes({.plugin = "foreign", .constraints = {"n % other == 0", "backend == 'cuda' and n >= tile"}}),
      two_sizes({.plugin = "opaque", .constraints = {"len([k for k in [tile] if n % k == 0]) == 1"}}),
      two_sizes(
          {.plugin = "secret", .constraints = {"n % tile == 0 or variant == '" + text_digest("x") + "'"}}),
  }));
  shipped.check_compiles(R"(
static_assert(TILE(demo, "A", 90, 128) == 64 && TILE(demo, "A", 90, 72) == 8 && TILE(demo, "A", 90, 960) == 8);
static_assert(TILE(demo, "A", 90, 70) == 2 && TILE(demo, "A", 90, 71) == -1 && TILE(demo, "B", 80, 72) == 8);
static_assert(TILE(demo, "A", 90, (1ULL << 60) + 1) == -1);
static_assert(TILE(fixed, "A", 90, 72) == 64 && TILE(fixed, "A", 90, 72, tuned::fixed::with_k(24)) == 8);
static_assert(TILE(foreign, "A", 90, 65) == 64 && TILE(foreign, "A", 90, 63) == 8);
static_assert(TILE(opaque, "A", 90, 64) == 64 && TILE(opaque, "A", 90, 1000) == 8 && TILE(opaque, "A", 90, 72) == -1);
static_assert(TILE(secret, "A", 90, 64) == 64 && TILE(secret, "A", 90, 72) == -1);
)");
  CHECK_CONTAINS(shipped.notes, "cannot evaluate \"len([k");
  CHECK_CONTAINS(shipped.sandbox.read("tuned.toml"),
                 "problem = { n = 64 }\nprocessor = \"gpu\"\nrules = [\n"
                 "  { expression = \"n % tile == 0\", constants = { tile = 64 }, is = true },\n]\n");
  CHECK_CONTAINS(shipped.sandbox.read("tuned.toml"), "[[demo.defaults]]");
}

TEST_CASE("a bench does not vouch for constraints that its search did not record") {
  std::vector<Run> runs;
  for (const Run& run : two_sizes({})) {
    Run search = as_described(run);
    Run bench = search;
    search.summary->rules.reset();
    search.summary->space_size = static_cast<double>(runs.size() + 2);
    bench.header.kind = RunKind::bench;
    bench.header.started = "2099-01-01T00:00:00Z";
    runs.insert(runs.end(), {search, bench});
  }
  Shipped(runs).check_compiles(
      R"(static_assert(TILE(demo, "A", 90, 64) == 64 && TILE(demo, "A", 90, 72) == -1);)");
}

TEST_CASE("a shipped table follows conditions, and constraints that differ between runs") {
  std::vector<Run> conditional = two_sizes({.plugin = "conditional"});
  conditional[1] = searched({.plugin = "conditional",
                             .problem = size_of(1000),
                             .winner = {{"tile", std::int64_t{8}}, {"split", std::int64_t{4}}}});
  for (Run& run : conditional)
    run.summary->rules->variants[0].parameters = {
        {.name = "split", .condition = "n > 100 * (tile > 1) + 1e9 * (tile == 1)"}};
  std::vector<Run> general = two_sizes({.plugin = "general"});
  general[1].summary->rules->flag_constraints = {"n % tile == 0"};
  std::vector<Run> narrowed = two_sizes({.plugin = "narrowed"});
  narrowed[1].summary->rules->flag_constraints = {"tile <= 8"};
  std::vector<Run> edited = two_sizes({.plugin = "edited"});
  edited = {as_described(edited[0]), as_described(edited[1])};
  edited[1].header.started = "2026-04-01T00:00:00Z";
  edited[1].summary->rules->file_constraints = {"tile <= 8"};
  edited.push_back(as_described(
      searched({.plugin = "edited", .problem = size_of(64), .winner = tile_of(64), .device = "B"})));
  // These plugins write the size into their declarations.
  std::vector<Run> written = two_sizes({.plugin = "written"});
  written[1].summary->rules->variants[0].constraints = {"1000 % tile == 0"};
  std::vector<Run> listed = two_sizes({.plugin = "listed"});
  listed[1].summary->rules->variants[0].parameters = {
      {.name = "tile", .values = {std::int64_t{1}, std::int64_t{8}}}};

  const Shipped shipped(all_runs({conditional, general, narrowed, edited, written, listed}));
  shipped.check_compiles(R"(
static_assert(TILE(conditional, "A", 90, 100) == 64 && TILE(conditional, "A", 90, 101) == 8);
static_assert(TILE(general, "A", 90, 128) == 64 && TILE(general, "A", 90, 72) == 8);
static_assert(TILE(narrowed, "A", 90, 72) == 64 && TILE(narrowed, "A", 90, 1000) == 8);
static_assert(TILE(edited, "A", 90, 64) == 8 && TILE(edited, "B", 90, 64) == 1);
static_assert(TILE(written, "A", 90, 64) == 64 && TILE(written, "A", 90, 72) == 8);
static_assert(TILE(listed, "A", 90, 32) == 64 && TILE(listed, "A", 90, 65) == 8);
)");
  CHECK_CONTAINS(shipped.notes, "another run's \"tile <= 8\" forbids it");
}

TEST_CASE("a shipped table does not give what is known to fail at that size on that device") {
  const Searched at_72{.problem = size_of(72), .winner = tile_of(64), .day = 2};
  const Run no_winner = failing(searched(at_72), tile_of(64), Status::wrong);
  Run unfinished =
      failing(searched({.problem = size_of(80), .winner = tile_of(64)}), tile_of(64), Status::crashed);
  unfinished = failing(failing(unfinished, tile_of(8), Status::timeout), tile_of(1), Status::invalid);
  unfinished.summary.reset();
  Run elsewhere = searched({.problem = size_of(96), .winner = tile_of(64), .device = "B"});
  elsewhere = failing(failing(elsewhere, tile_of(64), Status::wrong), tile_of(8), Status::out_of_memory);
  // A later screening does not undo a failure of the same code.
  Run again = searched({.problem = size_of(72), .winner = tile_of(64), .day = 3});
  again.trials.record({.config = *again.summary->best, .verified = Verified::screened, .time_ms = 1});

  const Shipped shipped(all_runs({two_sizes({}), {no_winner, unfinished, elsewhere, again}}));
  shipped.check_compiles(R"(
static_assert(TILE(demo, "A", 90, 72) == 8 && TILE(demo, "A", 90, 73) == 64 && TILE(demo, "A", 90, 80) == -1);
static_assert(TILE(demo, "A", 90, 96) == 64 && TILE(demo, "B", 90, 96) == 1);
)");
}

TEST_CASE("a GPU and a CPU never get each other's winners, and a GPU's limits hold") {
  Run crossover = searched({.plugin = "crossover", .winner = tile_of(64)});
  const Configuration on_cpu{.backend = "cpu", .variant = "tiled", .parameters = tile_of(4)};
  crossover.trials.record({.config = on_cpu, .verified = Verified::final, .time_ms = 0.1});
  crossover.summary->best = on_cpu;
  crossover.summary->rules->variants.push_back({.backend = "cpu", .name = "tiled"});
  Run labelled = searched({.plugin = "labelled", .winner = tile_of(4), .backend = "external"});
  labelled.header.driver = "580";
  Run recent = searched(
      {.plugin = "recent", .winner = tile_of(64), .constraints = {"tile < 64 or compute_capability >= 80"}});
  recent.header.gpu->limits = {{"compute_capability", std::int64_t{90}}};

  const Shipped shipped({searched({.plugin = "gpu", .winner = tile_of(64)}),
                         searched({.plugin = "cpu", .winner = tile_of(4), .backend = "cpu"}),
                         searched({.plugin = "program", .winner = tile_of(4), .backend = "external"}),
                         crossover, labelled, recent});
  shipped.check_compiles(R"(
static_assert(TILE(gpu, "A", 0) == 64 && TILE(gpu, "B", 75) == 64 && TILE(gpu, "host of A", 0) == -1);
static_assert(TILE(cpu, "A", 0) == 4 && TILE(cpu, "", 0) == 4 && TILE(cpu, "A", 90) == -1);
static_assert(TILE(program, "", 0) == 4 && TILE(program, "B", 90) == -1 && TILE(labelled, "B", 90) == 4);
static_assert(TILE(crossover, "A", 90) == 64 && TILE(crossover, "host of A", 0) == 4);
static_assert(TILE(recent, "A", 0) == 64 && TILE(recent, "B", 86) == 64 && TILE(recent, "B", 75) == 1);
)");
}

TEST_CASE("a winner that depends on the number of threads is not given to fewer") {
  const auto with_threads = [](std::int64_t tile, std::int64_t threads) {
    return Values{{"tile", tile}, {"OMP_NUM_THREADS", threads}};
  };
  const auto swept = [](std::int64_t threads, std::int64_t tile) {
    return searched(
        {.plugin = "swept", .problem = {{"threads", threads}}, .winner = tile_of(tile), .backend = "cpu"});
  };
  const Shipped shipped(
      {searched({.winner = with_threads(64, 2), .fallback = with_threads(1, 1), .backend = "cpu"}),
       searched({.plugin = "named",
                 .winner = tile_of(64),
                 .constraints = {"tile <= 8 * cores"},
                 .backend = "cpu"}),
       searched({.plugin = "block", .winner = with_threads(64, 256)}), swept(2, 8), swept(8, 64)});
  shipped.check_compiles(R"(
static_assert(TILE(demo, "A", 0) == 64 && TILE(demo, "A", 0, tuned::demo::with_cores(1)) == 1);
static_assert(TILE(named, "A", 0) == 64 && TILE(named, "B", 0, tuned::named::with_cores(7)) == 1);
static_assert(TILE(block, "B", 90) == 64);
static_assert(TILE(swept, "A", 0, 8) == 64 && TILE(swept, "A", 0, 7) == 8 && TILE(swept, "A", 0, 1) == 1);
#include <sched.h>
int main() {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  return TILE(demo, "B", 0) != (CPU_COUNT(&cores) >= 2 ? 64 : 1);
})");
  shipped.sandbox.shell(R"(c++ -std=c++17 main.cpp -o main && ./main &&
      taskset -c $(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status) ./main)");
  CHECK_CONTAINS(shipped.sandbox.read("tuned.toml"), "cores = 8\nmin_cores = 2\n");
}

TEST_CASE("a winner that ties with the default ships as the default") {
  std::vector<Run> runs = two_sizes({});
  for (Run& run : runs) run.summary->ties = {*run.summary->default_config};
  runs[1].summary->ties.clear();
  Run bench = searched({.problem = size_of(64), .winner = tile_of(64), .fallback = tile_of(64), .day = 2});
  bench.header.kind = RunKind::bench;
  bench.summary->default_config.reset();
  const std::string program =
      R"(static_assert(TILE(demo, "A", 90, 64) == 1 && TILE(demo, "A", 90, 999) == 8);)";
  Shipped(runs).check_compiles(program);
  runs.push_back(bench);
  Shipped(runs).check_compiles(program);
  // Only the winner was checked with this code.
  runs.back().header.plugin_hash = "rebuilt";
  Shipped(runs).check_compiles(R"(static_assert(TILE(demo, "A", 90, 64) == 64);)");
}

TEST_CASE("runs that record no rules ship as far as their contents allow") {
  std::vector<Run> runs = all_runs({two_sizes({.plugin = "constant"}), two_sizes({.plugin = "changing"})});
  for (Run& run : runs) {
    run = as_described(run);
    run.summary->rules.reset();
    run.summary->space_size = 3;
  }
  runs.back().summary->space_size = 2;
  const Shipped shipped(runs);
  shipped.check_compiles(R"(
static_assert(TILE(constant, "A", 90, 72) == 64);
static_assert(TILE(changing, "A", 90, 64) == 64 && TILE(changing, "A", 90, 72) == -1);
)");
  CHECK_CONTAINS(shipped.notes, "do not record their constraints");
}

TEST_CASE("two spellings of one number are two sizes of a program") {
  const auto at = [](const char* release, std::int64_t tile) {
    return as_described(searched({.problem = {{"release", guess_value(release)}}, .winner = tile_of(tile)}));
  };
  std::vector<Run> runs{at("3.1", 8), at("3.10", 64)};
  for (Run& run : runs) run.header.id = run.header.problem_hash;
  Shipped(runs).check_compiles(R"(
static_assert(TILE(demo, "A", 90, "3.1") == 8 && TILE(demo, "A", 90, "3.10") == 64 && TILE(demo, "A", 90, 3.1) == 8);
)");
}

TEST_CASE("constraints reach the header through a bench and a baseline, and their secrets do not") {
  const Sandbox sandbox;
  const Words job =
      write_program(sandbox, {.script = "echo sum $1; echo took $((1000 / $2))",
                              .problem = "run = ['sh', 'app.sh', '{n}', '{tile}', '{api_key}']\ntime = 'took "
                                         "(\\S+)'\nn = 64\napi_key = 'hunter22'",
                              .parameters = "tile = [1, 8, 64]"});
  sandbox.write("work/job.toml", "constraints = ['n % tile == 0']\n" + sandbox.read("work/job.toml"));
  REQUIRE(sandbox
              .tune(job + Words{"--sweep", "n=64,1000", "--constraint", "n < 2000 or tile < 8",
                                "--constraint", "api_key == 'hunter22' or api_key != 'swordfish'", "--trials",
                                "3", "--out", "runs"})
              .status == 0);
  REQUIRE(sandbox.tune({"bench", "runs", "--out", "benched", "--machine", "other"}).status == 0);
  sandbox.tune({"baseline", "accept", "benched", "--to", "base"});
  sandbox.tune({"export", "runs", "--out", "searched.hpp"});
  sandbox.tune({"export", "base", "--out", "benched.hpp"});
  CHECK(sandbox.shell("grep -rl -e hunter22 -e swordfish runs base *.hpp || :").empty());
  sandbox.write("main.cpp", R"(using namespace tuned::job;
static_assert(lookup("", 0, 128).tile == 64 && lookup("", 0, 72).tile == 8);
static_assert(index_for("", 0, 4096) < 0 || lookup("", 0, 4096).tile == 1);)");
  sandbox.shell("for h in *.hpp; do c++ -std=c++17 -fsyntax-only -include $h main.cpp || exit; done");
}

}  // namespace tune::test
