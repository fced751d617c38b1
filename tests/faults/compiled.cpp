// A plugin with a build stage, whose reference is its default configuration. It writes what it does to `log`.
#include <tune/plugin.hpp>

#include <fstream>
#include <thread>

namespace {

void write_log(const char* line) {
  std::ofstream("log", std::ios::app) << line << '\n';
}

void open(tune::Problem& problem) {
  problem.variant("cpu", "only_for_reference", TUNE_REFERENCE_ONLY);
  tune::Variant& variant =
      problem.variant("cpu", "built")
          .parameter("kind", {"good", "fine", "typo", "crashes", "hangs", "differs", "also"});
  variant.build([](tune::ConfiguredStage& stage) {
    const auto kind = stage.parameter<std::string>("kind");
    if (kind == "typo") throw tune::Invalid("a.cu(3): error: no such name");
    if (kind == "crashes") std::abort();
    write_log(kind == "hangs" ? "hang" : "begin");
    std::this_thread::sleep_for(std::chrono::milliseconds(kind == "hangs" ? 1000000 : 30));
    write_log("end");
  });
  if (problem.for_build()) return;
  const auto x = problem.input("x", problem.uniform(100, 0.0F, 1.0F));
  const auto y = problem.output<float>("y", 100);
  problem.expect_default(y);
  variant.launch([=](tune::Trial& trial) {
    write_log("launch");
    const bool lazy = trial.setting<std::string>("mark") == "lazily";
    for (std::size_t i = lazy ? 1 : 0; i < y.count; ++i)
      trial[y][i] = trial[x][i] + (trial.parameter<std::string>("kind") == "differs" ? 2.0F : 1.0F);
  });
}

}  // namespace

TUNE_PLUGIN(
        .name = "compiled", .summary = "builds ahead",
        .describe =
            [](tune::Settings& settings) { settings.add("mark", "", "lazily leaves an element out"); },
        .open = open, .builds = true)
