#include "reconciler/figures/diagnosis.h"

#include <algorithm>

namespace jobmeter {
namespace {

constexpr std::int64_t kShortRunS = 60;
constexpr std::int64_t kLongRunS = 600;
constexpr std::int64_t kMostCoresPerNode = 2'048;

bool zero_is_likely_true(const Run& run, bool one_node) {
  return run.launch_failed || (one_node && run.exit_status >= 1 && run.exit_status <= 127);
}

}  // namespace

void settle(Run& run) {
  const std::int64_t elapsed_s =
      std::clamp<std::int64_t>(run.end_time - run.start_time, 0, kLongestWalltimeS);
  const std::int64_t logged_s = run.logged_walltime_s.value_or(-1);
  const bool usable =
      logged_s >= 0 && logged_s <= kLongestWalltimeS && (logged_s > 0 || elapsed_s <= kShortRunS);
  run.walltime_s = usable ? logged_s : elapsed_s;
  run.flags &= ~kSettledFlags;
  if (!usable) run.flags |= kWalltimeDerived;
  if (run.core_count) run.core_s = *run.core_count * run.walltime_s;
  if (run.gpu_count) run.gpu_s = *run.gpu_count * run.walltime_s;
  run.diagnosis = diagnose(run);
}

Diagnosis diagnose(const Run& run) {
  if (!run.logged_cput_s) return Diagnosis::kMissing;
  const std::int64_t cput_s = *run.logged_cput_s;
  const std::int64_t nodes = run.node_count.value_or(1);
  if (cput_s < 0 || cput_s > kShortRunS + run.walltime_s * kMostCoresPerNode * nodes) {
    return Diagnosis::kImpossible;
  }
  if (run.walltime_s < kShortRunS) return Diagnosis::kOk;

  const bool one_node = nodes <= 1;
  const __int128 first_node_s = __int128{run.walltime_s} * first_node_cores(run).value_or(1);
  const __int128 cput_times_100 = __int128{cput_s} * 100;
  const bool under_one_percent = cput_times_100 < first_node_s;
  if (cput_s == 0 && zero_is_likely_true(run, one_node)) return Diagnosis::kIdle;
  if (!one_node && under_one_percent) return Diagnosis::kLauncherOnly;
  if (cput_s == 0) return Diagnosis::kZero;
  if (one_node && run.walltime_s >= kLongRunS && under_one_percent) return Diagnosis::kNearZero;
  if (!one_node && cput_times_100 >= 85 * first_node_s && cput_times_100 <= 105 * first_node_s) {
    return Diagnosis::kFirstNodeOnly;
  }
  return Diagnosis::kOk;
}

Remedy remedy_for(const Run& run) {
  if (!run.core_s) return Remedy::kNone;
  switch (run.diagnosis) {
    case Diagnosis::kOk:
    case Diagnosis::kIdle:
      return Remedy::kNone;
    case Diagnosis::kFirstNodeOnly:
      return Remedy::kScaleFirstNode;
    case Diagnosis::kNearZero:
      return run.core_count > 1 && run.exit_status == 0 ? Remedy::kSimilarRuns : Remedy::kNone;
    default:
      return Remedy::kSimilarRuns;
  }
}

}  // namespace jobmeter
