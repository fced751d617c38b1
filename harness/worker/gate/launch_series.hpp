// The series of launches that a request asks of a prepared configuration.
#pragma once

#include "harness/worker/gate/gate.hpp"

namespace tune {

// Each of these serves the action of its name, and fills in the reply. They throw Failure.
class LaunchSeries {
 public:
  struct Checkers {
    Checker& own;
    Checker* other;  // Null unless the request wants the other outputs checked.
  };

  // The storage holds the request's other values, if it has any.
  LaunchSeries(Host& host, Gate& gate, Checkers checkers, const Request& request, Reply& reply)
      : host_(host), gate_(gate), checkers_(checkers), request_(request), reply_(reply) {}

  void screen();
  void verify();
  void sample();
  void compare_values();
  // `take_step` puts the next of the other values into the storage.
  void first_sight(const std::function<void(int step)>& take_step);
  void test_check();
  void energy(const Telemetry& telemetry);

 private:
  void energy_of_program();
  double costed_launch();
  void screen_on_device(double launch_ms);
  void launch_on_other_values();
  std::vector<OutputDigest> digests();

  Host& host_;
  Gate& gate_;
  Checkers checkers_;
  const Request& request_;
  Reply& reply_;
};

}  // namespace tune
