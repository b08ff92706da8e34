#pragma once

#include <optional>
#include <string>

#include "reconciler/analysis/selftest_scenario.h"
#include "reconciler/model/figures.h"

namespace jobmeter::selftest {

// What the accounting log and the node records say of one of the jobs.
struct Accounted {
  std::optional<std::int64_t> logged_s;
  std::optional<std::int64_t> measured_usec;
  Evidence source = Evidence::kUnknown;
  std::string gaps;  // Each as "HOST: GAP".
};

struct Verdict {
  std::string result;  // One of the words that docs/install.md lists.
  std::string advice;

  bool is_failure() const { return result != "ok" && result != "skipped"; }
};

// A scenario passes if its run is `measured`, within 2% + 0.5 s of the true figure.
Verdict judge(const Scenario& scenario, const JobReport& report,
              const std::optional<Accounted>& evidence);

}  // namespace jobmeter::selftest
