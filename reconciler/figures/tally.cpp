#include "reconciler/figures/tally.h"

#include <algorithm>

namespace jobmeter {

void Tally::add(const Run& run, const Figures& figures) {
  const std::int64_t known_s = figures.cput_s.value_or(0);
  if (figures.cput_source == Evidence::kMeasured) {
    ++measured_runs;
    measured_cput_s += static_cast<double>(known_s);
  } else if (figures.cput_source == Evidence::kEstimated) {
    ++estimated_runs;
  } else if ((run.diagnosis == Diagnosis::kOk || run.diagnosis == Diagnosis::kIdle) &&
             figures.cput_source == Evidence::kLogged) {
    ++logged_runs;
    logged_cput_s += static_cast<double>(known_s);
  } else {
    ++doubtful_runs;
    doubtful_cput_s += static_cast<double>(known_s);
    doubtful_missing_s += static_cast<double>(std::max(run.core_s.value_or(0), known_s) - known_s);
  }
}

void DayOfRuns::add(const Run& run, std::int64_t run_id, const Figures& figures) {
  tally.add(run, figures);
  if (const auto profile = profile_of(run, run_id, figures)) profiles.push_back(*profile);
}

}  // namespace jobmeter
