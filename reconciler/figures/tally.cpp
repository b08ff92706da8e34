#include "reconciler/figures/tally.h"

#include <algorithm>

namespace jobmeter {

void Tally::add(const Run& run, std::optional<MeasuredFigure> measured) {
  const std::int64_t known_s = measured ? measured->cput_s : valid_logged_cput_s(run).value_or(0);
  if (measured && measured->complete) {
    ++measured_runs;
    measured_cput_s += static_cast<double>(known_s);
  } else if (!measured && remedy_for(run) != Remedy::kNone) {
    ++estimated_runs;
  } else if ((run.diagnosis == Diagnosis::kOk || run.diagnosis == Diagnosis::kIdle) &&
             (!measured || measured->overruled)) {
    ++logged_runs;
    logged_cput_s += static_cast<double>(known_s);
  } else {
    ++doubtful_runs;
    doubtful_cput_s += static_cast<double>(known_s);
    doubtful_missing_s += static_cast<double>(std::max(run.core_s.value_or(0), known_s) - known_s);
  }
}

}  // namespace jobmeter
