#include "reconciler/loading/estimates.h"

#include <future>

#include "reconciler/figures/sweep.h"
#include "reconciler/loading/progress.h"
#include "reconciler/store/profile_codec.h"
#include "reconciler/store/sqlite/checkpointer.h"

namespace jobmeter {
namespace {

// Few enough for the pages of their figures to fit into SQLite's cache.
constexpr std::size_t kRunsPerTransaction = 100'000;

struct EstimatedDay {
  std::int64_t day = 0;
  std::size_t run_count = 0;  // With those that need no estimate.
  std::vector<std::pair<RunProfile, Estimate>> runs;
};

using EncodedDays = std::vector<std::pair<std::int64_t, std::string>>;

// The first of `days`, which it takes off.
EncodedDays load_some(DayTable& table, std::span<const std::int64_t>& days) {
  constexpr std::size_t kBytesWorthAThread = 2 << 20;  // It stays busy during a commit.
  EncodedDays loaded;
  for (std::size_t bytes = 0; bytes < kBytesWorthAThread && !days.empty(); days = days.subspan(1))
    bytes += loaded.emplace_back(days.front(), table.encoded_profiles(days.front())).second.size();
  return loaded;
}

// The estimates that these further days of history make possible.
std::vector<EstimatedDay> sweep_on(Sweep& sweep, const EncodedDays& added) {
  std::vector<EstimatedDay> estimated;
  const auto estimate = [&](std::int64_t day, std::span<const RunProfile> profiles,
                            const History& history) {
    estimated.push_back({day, profiles.size()});
    for (const RunProfile& run : profiles) {
      if (run.role == Role::kToEstimate)
        estimated.back().runs.emplace_back(run, history.estimate(run));
    }
  };
  for (const auto& [day, encoded] : added) sweep.add(day, decode_profiles(encoded), estimate);
  return estimated;
}

void save_estimates(DayTable& table, const EstimatedDay& estimated, std::int64_t frozen_before) {
  Tally tally;
  bool changed = false;
  for (const auto& [run, fresh] : estimated.runs) {
    const auto frozen =
        run.end_time < frozen_before ? table.stored_estimate(run.run_id) : std::nullopt;
    if (!frozen && table.save_estimate(run.run_id, fresh)) changed = true;
    const Estimate& estimate = frozen ? *frozen : fresh;
    tally.estimated_cput_s += static_cast<double>(estimate.cput_s);
    tally.estimated_low_s += static_cast<double>(estimate.low_s);
    tally.estimated_high_s += static_cast<double>(estimate.high_s);
  }
  table.save_estimated_tally(estimated.day, tally);
  if (changed) table.mark_prices(estimated.day);
}

}  // namespace

void estimate_days(Database& database, DayTable& table) {
  const std::int64_t frozen_before = database.number_setting(kEstimatesFrozenBefore);
  const std::vector<std::int64_t> days = table.days_to_estimate();
  Sweep sweep(days);
  const std::vector<std::int64_t> history_days = sweep.days_to_add();
  ProgressBar progress("Estimating", std::ssize(history_days));
  std::span<const std::int64_t> unloaded = history_days;
  std::future<std::vector<EstimatedDay>> working;  // On some days, while those before are saved.
  const auto save_next_days = [&] {
    progress.show(std::ssize(history_days) - std::ssize(unloaded));
    EncodedDays next = load_some(table, unloaded);
    const auto estimated = working.valid() ? working.get() : std::vector<EstimatedDay>();
    if (!next.empty())
      working = std::async(std::launch::async, sweep_on, std::ref(sweep), std::move(next));
    std::size_t run_count = 0;
    for (const EstimatedDay& day : estimated) {
      save_estimates(table, day, frozen_before);
      run_count += day.run_count;
    }
    return run_count;
  };
  const auto is_done = [&] { return unloaded.empty() && !working.valid(); };
  // The marks go last, so that after a kill all these days are estimated again.
  Checkpointer checkpointer(database);
  do {
    checkpointer.transaction([&] {
      for (std::size_t runs = 0; runs < kRunsPerTransaction && !is_done();)
        runs += save_next_days();
      if (is_done()) table.finish_estimates();
    });
  } while (!is_done());
}

}  // namespace jobmeter
