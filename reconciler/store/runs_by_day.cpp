#include "reconciler/store/runs_by_day.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "reconciler/store/billable_runs.h"
#include "reconciler/store/scoped_database.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

PayerNames payers_billed_for(const Database& database, const std::string& user) {
  Query query(database, "SELECT DISTINCT payer FROM main.day_sum WHERE user = ?");
  query.with(user);
  PayerNames payers;
  for (std::string payer; query.next(payer);) payers.insert(payer);
  return payers;
}

PayerNames payers_of_runs_and_invoices(const Database& database) {
  Query query(database, "SELECT payer FROM main.day_sum UNION SELECT payer FROM main.invoice");
  PayerNames payers;
  for (std::string payer; query.next(payer);) payers.insert(payer);
  return payers;
}

std::string listed_runs_sql(const Database& database, Period ended, bool by_key,
                            std::string_view whose) {
  if (database.scoped() == nullptr || (sees_everything(database) && whose.empty())) return "";
  const bool only_own =
      !sees_everything(database) && database.scoped()->scope().managed_payers.empty();
  constexpr std::int64_t kBeyondAnyRun = INT64_MAX / 2;
  return fmt::format(
      R"((
      SELECT d.day_end AS listed_day, {}
      FROM main.day_sum AS d CROSS JOIN json_each(d.run_ids) AS j {}
      WHERE d.day_end > {} AND d.day_end < {} AND (d.user = caller() {}) {}))",
      by_key ? "k.run_key AS listed_key" : "j.value AS listed_id",
      by_key ? "CROSS JOIN run AS k ON k.id = j.value" : "", ended.begin,
      std::min(ended.end, kBeyondAnyRun) + 2 * kDayS, only_own ? "" : "OR sees_all_of(d.payer)",
      whose);
}

std::string runs_to_search(const Database& database, Period ended) {
  const std::string listed = listed_runs_sql(database, ended, false);
  return listed.empty() ? "run AS r" : listed + " CROSS JOIN run AS r ON r.id = listed_id";
}

}  // namespace jobmeter
