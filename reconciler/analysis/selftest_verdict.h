#pragma once

#include <optional>
#include <string>

#include "reconciler/analysis/selftest_scenario.h"
#include "reconciler/pipeline/selftest_evidence.h"

namespace jobmeter::selftest {

struct Verdict {
  std::string result;  // ok, skipped, did_not_run, not_logged, not_measured, too_low or too_high.
  std::string advice;

  bool is_failure() const { return result != "ok" && result != "skipped"; }
};

// A scenario passes if its run is `measured`, within 2% + 0.5 s of the true figure.
Verdict judge(const Scenario& scenario, const JobReport& report,
              const std::optional<Evidence>& evidence);

}  // namespace jobmeter::selftest
