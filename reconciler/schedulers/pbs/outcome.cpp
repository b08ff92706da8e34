#include "reconciler/schedulers/pbs/outcome.h"

#include <algorithm>
#include <array>
#include <csignal>

namespace jobmeter {
namespace {

// The negative statuses are MOM's own. Below -3, Torque and PBS give the same numbers different
// meanings.
std::optional<Outcome> of_torque(std::int64_t status) {
  constexpr std::array kFailedLaunches = {-1, -2, -3, -8, -9, -13, -14};
  if (std::ranges::count(kFailedLaunches, status) > 0) return Outcome::kLaunchFailed;
  if (status == -10) return Outcome::kOutOfMemory;
  if (status == -11 || status == -12) return Outcome::kTimeout;
  return status >= -6 ? std::optional(Outcome::kNodeFailure) : std::nullopt;
}

std::optional<Outcome> of_pbs(std::int64_t status) {
  constexpr std::array kFailedLaunches = {-1, -2, -3, -10, -13, -16, -17, -21, -22, -23, -30};
  if (std::ranges::count(kFailedLaunches, status) > 0) return Outcome::kLaunchFailed;
  if (status == -26 || status == -27) return Outcome::kOutOfMemory;
  if (status == -28 || status == -29) return Outcome::kTimeout;
  if (status == -19) return Outcome::kCancelled;
  return status >= -6 || status == -14 || status == -20 ? std::optional(Outcome::kNodeFailure)
                                                        : std::nullopt;
}

}  // namespace

std::optional<Outcome> outcome_of(const Run& run, const JobFields& fields) {
  constexpr std::int64_t kBySignal = 256;
  const std::int64_t status = run.exit_status.value_or(0);
  const bool is_torque = fields[Key::kExecVnode].empty();  // Only PBS logs vnodes.
  if (status < 0) {
    if (const auto outcome = is_torque ? of_torque(status) : of_pbs(status)) return outcome;
  }
  if (run.ended_by == EndedBy::kRerun) return Outcome::kRequeued;
  if (!run.exit_status) return std::nullopt;
  if (status == 0) return Outcome::kCompleted;
  // Older versions end a job at its limit with the same signals as one that is deleted.
  if (run.requested_walltime_s && run.logged_walltime_s >= run.requested_walltime_s)
    return Outcome::kTimeout;
  return status == kBySignal + SIGTERM || status == kBySignal + SIGKILL ? Outcome::kCancelled
                                                                        : Outcome::kFailed;
}

}  // namespace jobmeter
