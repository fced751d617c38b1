// What `tune check` concludes from its run, whose default is the reference and whose other trial the
// candidate.
#pragma once

#include "results/records/records.hpp"

namespace tune {

struct CheckVerdict {
  bool correct = false;
  // "ok", a trial's other statuses, or "insensitive_reference".
  std::string status;
  std::string reason;
  std::optional<double> speed_up;  // These five are null unless it is correct.
  std::optional<Interval> speed_up_interval;
  std::optional<double> time_ms;
  std::optional<double> reference_time_ms;
  std::optional<ClockKind> clock;
  std::string machine;
  std::vector<Promise> promises;
  std::vector<std::string> notes;
  std::optional<std::string> run_file;
  TUNE_FIELDS(correct, status, reason, speed_up, speed_up_interval, time_ms, reference_time_ms, clock,
              machine, promises, notes, run_file)
};

// Throws InputError if the reference itself has failed the gate.
CheckVerdict verdict_of(const Run& run);

std::string verdict_json(const CheckVerdict& verdict);
std::string verdict_text(const CheckVerdict& verdict);

}  // namespace tune
