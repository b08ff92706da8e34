#include "reconciler/analysis/selftest_verdict.h"

namespace jobmeter::selftest {

Verdict judge(const Scenario& scenario, const JobReport& report,
              const std::optional<Accounted>& evidence) {
  const std::string see_doctor = "; run `jobmeter-node doctor` on the job's nodes";
  if (!report.was_delivered) {
    return {"not_delivered", "the job's output never arrived; look in its first node's spool"};
  }
  if (!report.wrong_environment.empty()) {
    return {"wrong_environment",
            report.wrong_environment + "restart the scheduler's daemon on the job's first node"};
  }
  if (report.skipped) return {"skipped", scenario.program + " is not on the job's PATH"};
  if (!report.true_ms) return {"did_not_run", "the job printed: " + report.other_output};
  if (!evidence) return {"not_logged", "its end is not in the accounting log"};
  if (!evidence->gaps.empty()) return {"not_measured", evidence->gaps + see_doctor};
  if (!evidence->measured_usec || evidence->source == Evidence::kPartial) {
    return {"not_measured", "a node's record has not arrived" + see_doctor};
  }
  const std::int64_t true_usec = *report.true_ms * 1000;
  const std::int64_t allowed_usec = true_usec / 50 + 500'000;
  if (*evidence->measured_usec < true_usec - allowed_usec) {
    return {"too_low", "processes escaped the count" + see_doctor};
  }
  if (*evidence->measured_usec > true_usec + allowed_usec) {
    return {"too_high", "login scripts and launchers count too; if so, a larger --seconds passes"};
  }
  if (evidence->source != Evidence::kMeasured)
    return {"not_measured", "the logged figure is higher"};
  return {"ok", ""};
}

}  // namespace jobmeter::selftest
