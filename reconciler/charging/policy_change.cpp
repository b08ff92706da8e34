#include "reconciler/charging/policy_change.h"

#include <algorithm>

#include "reconciler/store/policy.h"
#include "reconciler/store/sqlite/dry_run.h"

namespace jobmeter {

ChangeSummary change_policy(Database& database, bool is_dry_run,
                            const std::function<PolicyChange()>& change, Reach reach) {
  ChangeSummary summary;
  database.transaction([&] {
    std::optional<DryRun> rollback;
    if (is_dry_run) rollback.emplace(database);
    MonthTotals before = reach == Reach::kAllOpenInvoices ? month_totals(database) : MonthTotals();
    const PolicyChange made = change();
    if (reach == Reach::kThoseOfItsRuns)
      before = month_totals(database, first_pending_month(database));
    reprice(database, made.since, reach);
    if (made.after_pricing) made.after_pricing();

    summary.moves = moves_since(database, before);
    summary.sentences = describe_moves(database, summary.moves);
    summary.sentences.insert(summary.sentences.begin(), made.notes.begin(), made.notes.end());
    summary.sentences.insert(summary.sentences.begin(), made.message);
    summary.currency = stored_currency(database).value_or(Currency());
    std::erase_if(summary.moves, [&](const Move& move) {
      return made.shown_month && move.month != *made.shown_month;
    });
  });
  return summary;
}

}  // namespace jobmeter
