// Decides when the device clock ranks a run, and keeps it from hiding work.
//
// A configuration's span is the time from the start of its first work on the device to the end of its last.
// On the launch clock it takes that, plus the cost of launching, plus whatever it does on the host or waits
// for. Only the cost of launching may be left out.
#pragma once

#include "tuner/engine/specification.hpp"

namespace tune {

// One configuration, timed both ways.
struct BothTimes {
  double launch_ms = 0;
  double span_ms = 0;  // 0 if it is not known.
};

// A screening measures the span of launches that are shorter than this.
double span_limit_ms(const Specification& specification);

// For each, whether its span is a fair time. `launching_ms` is the cost of launching an empty kernel.
std::vector<bool> has_fair_span(const std::vector<BothTimes>& rivals, double launching_ms,
                                bool is_interpreted = false);
// The time on the device clock of one whose span is not.
double without_launching_ms(double launch_ms, double launching_ms);
// The time on the device clock that a screening's few samples suggest.
double screened_span_ms(const BothTimes& times, double launching_ms, bool is_interpreted);

struct ClockChoice {
  ClockKind clock = ClockKind::launch;
  std::string note;  // Why it is not the one that was asked for.
};

// `candidates` are the trials that could win.
ClockChoice choose_clock(const Specification& specification, const std::vector<const Trial*>& candidates);

}  // namespace tune
