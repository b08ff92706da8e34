#include "reconciler/loading/estimates.h"

#include "reconciler/figures/sweep.h"
#include "reconciler/loading/progress.h"
#include "reconciler/model/work_sizes.h"
#include "reconciler/store/sqlite/checkpointer.h"

namespace jobmeter {
namespace {

// Stores the estimates of one day, but for those that a closed month has frozen.
void save_estimates(DayTable& table, std::int64_t day, std::span<const RunProfile> profiles,
                    const History& history, std::int64_t frozen_before) {
  Tally tally;
  bool changed = false;
  for (const RunProfile& run : profiles) {
    if (run.role != Role::kToEstimate) continue;
    const auto frozen =
        run.end_time < frozen_before ? table.stored_estimate(run.run_id) : std::nullopt;
    const Estimate estimate = frozen ? *frozen : history.estimate(run);
    if (!frozen && table.save_estimate(run.run_id, estimate)) changed = true;
    tally.estimated_cput_s += static_cast<double>(estimate.cput_s);
    tally.estimated_low_s += static_cast<double>(estimate.low_s);
    tally.estimated_high_s += static_cast<double>(estimate.high_s);
  }
  table.save_estimated_tally(day, tally);
  if (changed) table.mark_prices(day);
}

}  // namespace

void estimate_days(Database& database, DayTable& table) {
  const std::int64_t frozen_before = database.number_setting(kEstimatesFrozenBefore);
  const std::vector<std::int64_t> days = table.days_to_estimate();
  Sweep sweep(days);
  const std::vector<std::int64_t> history_days = sweep.days_to_add();
  ProgressBar progress("Estimating", std::ssize(history_days));

  auto next = history_days.begin();
  const auto estimate_some = [&] {
    std::size_t run_count = 0;
    const auto save = [&](std::int64_t day, std::span<const RunProfile> profiles,
                          const History& history) {
      save_estimates(table, day, profiles, history, frozen_before);
      run_count += profiles.size();
    };
    for (; next != history_days.end() && run_count < work_sizes().rows_per_light_transaction;
         ++next) {
      progress.show(next - history_days.begin());
      sweep.add(*next, table.profiles(*next), save);
    }
    // The marks go last, so that after a kill all these days are estimated again.
    if (next == history_days.end()) table.finish_estimates();
  };
  Checkpointer checkpointer(database);
  do {
    checkpointer.transaction(estimate_some);
  } while (next != history_days.end());
}

}  // namespace jobmeter
