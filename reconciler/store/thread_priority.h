#pragma once

#include <sched.h>
#include <unistd.h>

#include <tuple>

namespace jobmeter {

// Storing is the slowest step. Where cores are few, the other threads leave it one of its own, and
// do not push it aside when they wake. On Linux, this holds for the calling thread and those that
// it starts.
inline void give_way_to_storing() {
  constexpr int kNicer = 5;
  std::ignore = nice(kNicer);
  const sched_param no_priority{};
  if (sched_getscheduler(0) == SCHED_OTHER) sched_setscheduler(0, SCHED_BATCH, &no_priority);
}

}  // namespace jobmeter
