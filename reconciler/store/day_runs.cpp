#include "reconciler/store/day_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "reconciler/store/billable_runs.h"
#include "reconciler/store/scoped_database.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

void DayRuns::add(std::string_view user, std::string_view payer, std::int64_t run_id) {
  ids_[{std::string(user), std::string(payer)}].push_back(run_id);
}

// Today is priced again every minute, so rows that stay as they are are not written.
void DayRuns::replace(Database& database, Period day) {
  std::map<std::pair<std::string, std::string>, std::string> rows;
  for (const auto& [key, ids] : std::exchange(ids_, {}))
    rows[key] = fmt::format("[{}]", fmt::join(ids, ","));

  std::vector<std::pair<std::string, std::string>> gone;
  Query stored(database, "SELECT user, payer, run_ids FROM day_runs WHERE day_end = ?");
  stored.with(day.end);
  std::pair<std::string, std::string> whose;
  for (std::string_view ids; stored.next(whose.first, whose.second, ids);) {
    const auto row = rows.find(whose);
    if (row == rows.end()) {
      gone.push_back(whose);
    } else if (row->second == ids) {
      rows.erase(row);
    }
  }
  Query erase(database, "DELETE FROM day_runs WHERE day_end = ? AND user = ? AND payer = ?");
  for (const auto& [user, payer] : gone) erase.run_with(day.end, user, payer);
  Query write(database, R"(
      INSERT INTO day_runs VALUES (?1, ?2, ?3, ?4)
      ON CONFLICT (day_end, user, payer) DO UPDATE SET run_ids = ?4)");
  for (const auto& [key, ids] : rows) write.run_with(day.end, key.first, key.second, ids);
}

PayerNames payers_billed_for(const Database& database, const std::string& user) {
  Query query(database, "SELECT DISTINCT payer FROM day_runs WHERE user = ?");
  query.with(user);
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
      FROM day_runs AS d CROSS JOIN json_each(d.run_ids) AS j {}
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
