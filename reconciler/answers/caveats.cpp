#include "reconciler/answers/caveats.h"

#include <fmt/format.h>

#include "reconciler/answers/missing_input.h"
#include "reconciler/model/run.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/held_back_runs.h"
#include "reconciler/store/priced_days.h"
#include "reconciler/store/run_periods.h"
#include "reconciler/store/scoped_database.h"

namespace jobmeter {

Caveats caveats_on_runs(const Database& database, Period period, std::string_view effect) {
  Caveats caveats = unread_file_warnings(database, period);
  if (!caveats.empty() && !sees_everything(database))
    caveats = {
        "runs may be missing, as some of the scheduler's records could not be read; your "
        "administrator can see which"};
  if (has_pending_prices(database)) {
    caveats.insert(caveats.begin(),
                   fmt::format("a reconcile is under way or was interrupted, so {}", effect));
  }
  return caveats;
}

Caveats caveats_on_recent_runs(const Database& database, std::int64_t now) {
  const std::int64_t latest =
      std::min(span_of_run_ends(database).value_or(Period{now, now}).end, now);
  return caveats_on_runs(database, {latest - 31 * kDayS, kLatestTime},
                         "these figures may be partial");
}

std::string explain_freshness(const Database& database) {
  const std::int64_t time = database.number_setting(kReconciledSetting);
  return time == 0
             ? ""
             : fmt::format("The logs were last read at {}.", database.calendar().date_time(time));
}

Caveats caveats_on_upgrade(const Database& database) {
  const std::vector<std::string> months = held_back_months(database);
  if (months.empty()) return {};
  return {fmt::format(
      "an upgrade's changes to {} are held back; `jobmeter accept --upgrade --dry-run` shows them",
      first_few(months))};
}

}  // namespace jobmeter
