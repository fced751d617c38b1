// Libraries that are plugins, and libraries that are not.
#include <algorithm>

#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {

TEST_CASE("a plugin in plain C tunes and its unoptimised build is flagged") {
  const Report report = Sandbox().report({"--plugin", test_plugin("plain")});
  REQUIRE(report.best);
  CHECK(report.best->config.variant == "plain");
  CHECK(report.best->warnings == Words{"the plugin was built without optimisation"});
}

TEST_CASE("a library that cannot be a plugin gets one clear line") {
  const Sandbox sandbox;
  sandbox.write("text.so", std::string(200, 'x'));
  const std::vector<std::pair<std::string, std::string>> cases{
      {test_plugin("libno_plugin"), "is not a Truetune plugin"},
      {test_plugin("future_abi"), "ABI version 99, but this tune has version 1; rebuild it"},
      {test_plugin("missing_symbol"), "undefined symbol: provided_elsewhere"},
      {test_plugin("missing_library"), "it needs a library that did not load: libno_plugin.so"},
      {"text.so", "invalid ELF header"},
      {"absent.so", "is not a file"},
      {"stero", "did you mean 'stereo'?"}};
  for (const auto& [plugin, message] : cases) {
    const std::string said = sandbox.refusal({"--plugin", plugin});
    CHECK_CONTAINS(said, message);
    CHECK(std::ranges::count(said, '\n') == 1);
  }
}

TEST_CASE("tune list shows settings and parameters and devices even beside a broken plugin") {
  const Sandbox sandbox;
  sandbox.write("plugins/bad.so", "");
  const Result result = sandbox.tune({"list"}, "export TUNE_PLUGIN_PATH=plugins");
  CHECK(result.status == 0);
  for (const char* part : {"--set window=11", "cpu/checkerboard", "tile_width", "cannot load", "Devices"})
    CHECK_CONTAINS(result.out, part);
}

TEST_CASE("tune list explains a driver that is too old for the toolkit") {
  const Sandbox sandbox;
  SKIP_UNLESS(sandbox.tune({"list"}).out.find("cuda/") != std::string::npos, "this build has no CUDA");
  std::filesystem::copy(test_plugin("libfake_driver"), sandbox.path("libcuda.so.1"));
  CHECK_CONTAINS(sandbox.tune({"list"}, "export LD_LIBRARY_PATH=.").out,
                 "the driver supports CUDA 11.4, but this build needs");
}

}  // namespace tune::test
