#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace jobmeter::selftest {

// Whether `done` came true in time. It is asked less and less often, to spare a busy server.
template <typename Condition>
bool poll_until(std::chrono::seconds limit, const Condition& done) {
  using std::chrono::milliseconds;
  using std::chrono::steady_clock;
  const auto deadline = steady_clock::now() + limit;
  for (milliseconds pause{100}; !done(); pause = std::min(pause * 5 / 4, milliseconds{5000})) {
    if (steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace jobmeter::selftest
