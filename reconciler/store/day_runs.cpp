#include "reconciler/store/day_runs.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/store/billable_runs.h"
#include "reconciler/store/priced_days.h"
#include "reconciler/store/query.h"
#include "reconciler/store/scoped_database.h"

namespace jobmeter {
namespace {

constexpr const char* kDayRunsKept = "day_runs_kept";

// The calendar supplies the first column of the key, so that a user's rows are found by seeking.
constexpr std::string_view kDaysWithRuns =
    "calendar_day AS c CROSS JOIN day_runs AS d ON d.day_end = c.end_time";

}  // namespace

bool keeps_day_runs(const Database& database) {
  return stores_charges(database) || database.setting(kDayRunsKept).has_value();
}

void start_keeping_day_runs(Database& database) {
  if (keeps_day_runs(database)) return;
  database.set_setting(kDayRunsKept, "1");
  mark_price_days_since(database, kAllTime.begin);
}

void DayRuns::add(std::string_view user, std::string_view payer, std::int64_t run_id) {
  std::string& ids = ids_[key_.assign(user).append(1, '\0').append(payer)];
  ids += ids.empty() ? '[' : ',';
  ids += fmt::format_int(run_id).c_str();
}

void DayRuns::replace(Database& database, Period day) {
  Query(database, "DELETE FROM day_runs WHERE day_end = ?").run_with(day.end);
  std::vector<std::pair<std::string_view, std::string*>> rows;
  rows.reserve(ids_.size());
  for (auto& [key, ids] : ids_) rows.emplace_back(key, &(ids += ']'));
  std::ranges::sort(rows);
  Query insert(database, "INSERT INTO day_runs VALUES (?, ?, ?, ?)");
  for (const auto& [key, ids] : rows) {
    const std::size_t joint = key.rfind('\0');
    insert.run_with(day.end, key.substr(0, joint), key.substr(joint + 1), *ids);
  }
  ids_.clear();
}

void DayRuns::replace_unpriced(Database& database, Period day) {
  Query runs(database, "SELECT id, user FROM run WHERE end_time >= ? AND end_time < ?");
  runs.with(day.begin, day.end);
  std::string_view user;
  for (std::int64_t id = 0; runs.next(id, user);) add(user, "", id);
  replace(database, day);
}

PayerNames payers_billed_for(const Database& database, const std::string& user) {
  Query query(database, fmt::format(R"(
      SELECT DISTINCT payer FROM {}
      WHERE user = ? AND payer <> '' AND c.end_time >= (SELECT min(day_end) FROM day_runs))",
                                    kDaysWithRuns));
  query.with(user);
  PayerNames payers;
  for (std::string payer; query.next(payer);) payers.insert(payer);
  return payers;
}

std::string listed_runs_sql(const Database& database, Period ended, bool by_key) {
  if (sees_everything(database) || !keeps_day_runs(database)) return "";
  constexpr std::int64_t kBeyondAnyRun = INT64_MAX / 2;
  return fmt::format(
      R"((
      SELECT c.end_time AS listed_day, {}
      FROM {} CROSS JOIN json_each(d.run_ids) AS j {}
      WHERE c.end_time > max({}, (SELECT min(day_end) - 1 FROM day_runs)) AND c.end_time < {}
        AND (d.user = caller() {})))",
      by_key ? "k.run_key AS listed_key" : "j.value AS listed_id", kDaysWithRuns,
      by_key ? "CROSS JOIN run AS k ON k.id = j.value" : "", ended.begin,
      std::min(ended.end, kBeyondAnyRun) + 2 * kDayS,
      database.scoped()->scope().managed_payers.empty() ? "" : "OR sees_all_of(d.payer)");
}

}  // namespace jobmeter
