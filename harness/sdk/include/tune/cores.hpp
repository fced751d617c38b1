// How many cores this job may use.
#pragma once

#include <sched.h>

namespace tune {

inline int usable_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

}  // namespace tune
