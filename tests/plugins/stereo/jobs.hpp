// Runs the stereo plugin's job in tests.
#pragma once

#include "results/records/json_codec.hpp"
#include "tests/plugins/stereo/workspace_writer.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {

inline void write_workspace(const Sandbox& sandbox) {
  stereo::test::Files files = stereo::test::images_and_pairings(stereo::test::small_scene());
  files.merge(stereo::test::binary_model(stereo::test::small_scene()));
  for (const auto& [name, contents] : files) sandbox.write("ws/" + name, contents);
}

inline Trial run_job(const Sandbox& sandbox, const Words& arguments) {
  const Result result = sandbox.tune(Words{"run", "--json"} + arguments);
  INFO(result.err);
  REQUIRE(result.status == 0);
  Trial trial;
  decode(parse_json(result.out), trial);
  return trial;
}

}  // namespace tune::test
