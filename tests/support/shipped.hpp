// Invented runs with rules, and programs that use their exported header.
#pragma once

#include "results/formats/export_table.hpp"
#include "results/store/run_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/invented.hpp"

namespace tune::test {

// A search of one variant, in which the default and the winner pass.
struct Searched {
  std::string plugin = "demo";
  Values problem;
  Values winner;
  Values fallback = {{"tile", std::int64_t{1}}};
  std::vector<std::string> constraints;  // The plugin's.
  std::string backend = "cuda";
  std::string device = "A";
  int cores = 8;
  int day = 1;
};

inline Values tile_of(std::int64_t tile) {
  return {{"tile", tile}};
}

inline Values size_of(std::int64_t n) {
  return {{"n", n}};
}

inline Run searched(const Searched& spec) {
  Run run = invent({.machine = spec.device, .day = spec.day});
  Header& header = run.header;
  header.plugin = spec.plugin;
  header.problem = spec.problem;
  header.problem_hash = to_string(spec.problem);
  header.changed_settings.clear();
  for (const auto& [name, value] : spec.problem) header.changed_settings.push_back(name);
  header.cpu = {.name = "host of " + spec.device, .cores = spec.cores};
  if (spec.backend != "cuda") {
    header.gpu.reset();
    header.cpu.name = spec.device;
  }
  const Configuration fallback{.backend = spec.backend, .variant = "tiled", .parameters = spec.fallback};
  const Configuration winner{.backend = spec.backend, .variant = "tiled", .parameters = spec.winner};
  run.trials = {};
  run.trials.record({.config = fallback, .verified = Verified::final, .time_ms = 2});
  run.trials.record({.config = winner, .verified = Verified::final, .time_ms = 1});
  const VariantRules variant{.backend = spec.backend, .name = "tiled", .constraints = spec.constraints};
  run.summary =
      Summary{.best = winner, .default_config = fallback, .rules = SpaceRules{.variants = {variant}}};
  return run;
}

// Exports runs as tuned.hpp and tuned.toml.
class Shipped {
 public:
  explicit Shipped(const std::vector<Run>& runs) {
    for (std::size_t i = 0; i < runs.size(); ++i)
      store(sandbox, "runs/" + std::to_string(i) + ".jsonl", runs[i]);
    const History history = read_history({sandbox.path("runs")});
    const std::vector<ExportTable> tables = export_tables(
        history.with_unfinished(), read_whole, [&](const std::string& note) { notes += note + '\n'; });
    sandbox.write("tuned.hpp", winners_header(tables));
    sandbox.write("tuned.toml", winners_toml(tables));
  }

  // What the compiler says of `code` after the header; empty if it is content. TILE(table, arguments...) is
  // the tile that the lookup gives, or -1.
  [[nodiscard]] std::string complaints(const std::string& code, const std::string& compiler = "c++") const {
    sandbox.write("main.cpp", R"(#include "tuned.hpp"
#define TILE(table, ...) (tuned::table::index_for(__VA_ARGS__) < 0 ? -1 : tuned::table::lookup(__VA_ARGS__).tile)
)" + code + '\n');
    return sandbox.shell(compiler + strict_flags + " -fsyntax-only main.cpp 2>&1 || echo failed");
  }

  void check_compiles(const std::string& code, const std::string& compiler = "c++") const {
    const std::string said = complaints(code, compiler);
    INFO(said);
    CHECK(said.empty());
  }

  static constexpr const char* strict_flags =
      " -std=c++17 -Wall -Wextra -Wshadow -Wconversion -pedantic -Werror";
  Sandbox sandbox;
  std::string notes;
};

}  // namespace tune::test
