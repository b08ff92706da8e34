#include "reconciler/store/held_back_runs.h"

#include "reconciler/store/policy.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

std::set<std::string, std::less<>> held_back_run_keys(const Database& database) {
  std::set<std::string, std::less<>> keys;
  Query query(database, "SELECT run_key FROM held_run WHERE decision_id IS NULL");
  for (std::string key; query.next(key);) keys.insert(key);
  return keys;
}

std::vector<std::string> held_back_months(const Database& database) {
  std::vector<std::string> months;
  Query query(database, "SELECT DISTINCT month FROM held_run WHERE decision_id IS NULL ORDER BY 1");
  for (std::string month; query.next(month);) months.push_back(month);
  return months;
}

void hold_back(Database& database, std::string_view run_key, const std::string& month) {
  Query(database, "REPLACE INTO held_run VALUES (?, ?, NULL)").run_with(run_key, month);
}

void stop_holding_back(Database& database, std::string_view run_key) {
  Query(database, "DELETE FROM held_run WHERE run_key = ?").run_with(run_key);
}

void release_held_back(Database& database, const std::optional<std::string>& month,
                       std::int64_t decision_id) {
  Query(database, R"(
      UPDATE held_run SET decision_id = ? WHERE decision_id IS NULL AND month = ifnull(?, month))")
      .run_with(decision_id, month);
}

void forget_accepted_runs(Database& database) {
  Query(database, "DELETE FROM held_run WHERE decision_id IS NOT NULL").run();
}

void hold_back_again(Database& database, std::int64_t decision_id) {
  Query(database, R"(
      DELETE FROM invoiced_run
      WHERE invoice_month > ? AND invoice_month <> month
        AND run_key IN (SELECT run_key FROM held_run WHERE decision_id = ?))")
      .run_with(closed_through(database), decision_id);
  Query(database, "UPDATE held_run SET decision_id = NULL WHERE decision_id = ?")
      .run_with(decision_id);
}

}  // namespace jobmeter
