// Which time a launch gets on the device clock. All figures are in milliseconds.
#include "tests/support/catch.hpp"
#include "tuner/engine/device_clock.hpp"

namespace tune::test {

TEST_CASE("a disturbed time of the empty kernel makes no configuration look faster than its span") {
  const BothTimes short_kernel{.launch_ms = 0.0105, .span_ms = 0.0024};
  const BothTimes longer_kernel{.launch_ms = 0.014, .span_ms = 0.006};
  for (const double launching_ms : {0.008, 0.013, 0.05}) {
    CHECK(screened_span_ms(short_kernel, launching_ms, false) == short_kernel.span_ms);
    CHECK(screened_span_ms(longer_kernel, launching_ms, false) == longer_kernel.span_ms);
  }
  CHECK(has_fair_span({short_kernel, longer_kernel}, 0.05) == std::vector{true, true});
}

TEST_CASE("a span that hides work on the host, or that tracing has inflated, gives way to the launch clock") {
  constexpr double launching_ms = 0.005;
  CHECK(screened_span_ms({.launch_ms = 0.05, .span_ms = 0.002}, launching_ms, false) == 0.05 - launching_ms);
  CHECK(screened_span_ms({.launch_ms = 0.05, .span_ms = 0.08}, launching_ms, false) == 0.05 - launching_ms);
}

}  // namespace tune::test
