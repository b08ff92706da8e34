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

bool is_about(std::int64_t cput_s, std::int64_t walltime_s,
              std::optional<std::int64_t> busy_cores) {
  const __int128 full_s = __int128{walltime_s} * busy_cores.value_or(0);
  return __int128{cput_s} * 100 >= 85 * full_s && __int128{cput_s} * 100 <= 105 * full_s;
}

// A MOM that restarts may count the walltime from zero again. The CPU time shows that the run was
// not merely suspended: it is far too much for the walltime, and possible from start to end. A
// scheduler that logs steps takes the walltime from its own clock.
bool walltime_was_reset(const Run& run, std::int64_t logged_s, std::int64_t elapsed_s) {
  const __int128 cores = run.core_count.value_or(0);
  const __int128 cput_times_100 = __int128{run.logged_cput_s.value_or(0)} * 100;
  return !run.launched_steps && elapsed_s > logged_s + kLongRunS &&
         cput_times_100 > 150 * cores * (logged_s + kShortRunS) &&
         cput_times_100 <= 105 * cores * elapsed_s;
}

}  // namespace

void derive_usage(Run& run, OtherNodes other_nodes) {
  const std::int64_t elapsed_s =
      std::clamp<std::int64_t>(run.end_time - run.start_time, 0, kLongestWalltimeS);
  const std::int64_t logged_s = run.logged_walltime_s.value_or(-1);
  // A walltime of zero is true of a failed launch, however long that took.
  const bool usable = logged_s >= 0 && logged_s <= kLongestWalltimeS &&
                      (logged_s > 0 || elapsed_s <= kShortRunS || run.launch_failed) &&
                      !walltime_was_reset(run, logged_s, elapsed_s);
  run.walltime_s = usable ? logged_s : elapsed_s;
  run.flags &= ~kUsageFlags;
  if (!usable) run.flags |= kWalltimeDerived;
  if (run.walltime_s > elapsed_s + elapsed_s / 20 + kShortRunS) run.flags |= kWalltimeAboveElapsed;
  run.node_s = run.memory_kib_s = std::nullopt;
  if (run.core_count) run.core_s = *run.core_count * run.walltime_s;
  if (run.gpu_count) run.gpu_s = *run.gpu_count * run.walltime_s;
  run.diagnosis = diagnose(run, other_nodes);
}

Diagnosis diagnose(const Run& run, OtherNodes other_nodes) {
  if (!run.logged_cput_s) return Diagnosis::kMissing;
  const std::int64_t cput_s = *run.logged_cput_s;
  const std::int64_t nodes = run.node_count.value_or(1);
  if (cput_s < 0 || cput_s > kShortRunS + run.walltime_s * kMostCoresPerNode * nodes) {
    return Diagnosis::kImpossible;
  }
  if (run.walltime_s < kShortRunS) return Diagnosis::kOk;

  const bool one_node = nodes <= 1;
  const std::int64_t first_cores = first_node_cores(run).value_or(1);
  // One busy core is under a hundredth of a wide node, and is real work all the same.
  const bool next_to_nothing = __int128{cput_s} * 100 < __int128{run.walltime_s} * first_cores &&
                               __int128{cput_s} * 10 < run.walltime_s;
  if (cput_s == 0 && zero_is_likely_true(run, one_node)) return Diagnosis::kIdle;
  const bool used_launcher = run.launched_steps > 0;
  if (!one_node && !used_launcher && next_to_nothing) return Diagnosis::kLauncherOnly;
  if (cput_s == 0) return Diagnosis::kZero;
  if (run.walltime_s >= kLongRunS && next_to_nothing) return Diagnosis::kNearZero;
  // Two busy nodes whose CPUs are threads log just the same, so the figure alone is no evidence.
  const bool may_lack_nodes = other_nodes == OtherNodes::kMayBeMissed || run.launched_steps == 0;
  if (!one_node && may_lack_nodes && is_about(cput_s, run.walltime_s, first_cores) &&
      !is_about(cput_s, run.walltime_s, run.rank_count) &&
      !is_about(cput_s, run.walltime_s, run.thread_count)) {
    return Diagnosis::kFirstNodeOnly;
  }
  return Diagnosis::kOk;
}

Remedy remedy_for(const Run& run) {
  if (!run.core_s || valid_logged_cput_s(run) > run.core_s) return Remedy::kNone;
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
