#include "reconciler/answers/reconcile_health.h"

#include <fmt/format.h>

namespace jobmeter {

std::vector<ReconcileTrouble> reconcile_troubles(const Database& database, std::int64_t now,
                                                 std::int64_t patience_s) {
  const Calendar& calendar = database.calendar();
  const std::int64_t last = database.number_setting(kReconciledSetting);
  const std::int64_t failing = database.number_setting(kFailingSinceSetting);
  std::vector<ReconcileTrouble> troubles;
  if (last != 0 && now - last > patience_s) {
    troubles.push_back(
        {true, last,
         fmt::format("no reconcile has finished since {}, so balances and pages lack the jobs "
                     "since then",
                     calendar.date_time(last)),
         "see `systemctl status jobmeter-reconcile.timer` and `journalctl -u jobmeter-reconcile`"});
  }
  if (failing != 0 && last - failing >= patience_s) {
    troubles.push_back({false, failing,
                        fmt::format("every reconcile since {} has ended with an error",
                                    calendar.date_time(failing)),
                        "run `jobmeter reconcile`, which prints the error"});
  }
  return troubles;
}

}  // namespace jobmeter
