#include "reconciler/store/priced_days.h"

#include <algorithm>

#include "reconciler/billing/charge.h"
#include "reconciler/store/item_charges.h"
#include "reconciler/store/pending_items.h"
#include "reconciler/store/run_periods.h"
#include "reconciler/store/runs.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {
namespace {

void mark_price_days_with(Database& database, std::uint32_t flags, std::int64_t since) {
  // Local days are not all 24 hours long.
  Query(database, R"(
      INSERT OR IGNORE INTO pending_prices
      SELECT begin_time / 86400 FROM day_charge
      WHERE EXISTS (SELECT 1 FROM terms WHERE flags & ?1) AND begin_time + 2 * 86400 > ?2
        AND terms_id IN (SELECT id FROM terms WHERE flags & ?1))")
      .run_with(flags, since);
}

}  // namespace

std::vector<std::int64_t> pending_price_days(const Database& database) {
  std::vector<std::int64_t> days;
  Query query(database, "SELECT day FROM pending_prices ORDER BY day");
  for (std::int64_t day = 0; query.next(day);) days.push_back(day);
  return days;
}

void clear_pending_price_days(Database& database) {
  Query(database, "DELETE FROM pending_prices").run();
}

void mark_price_days_since(Database& database, std::int64_t time) {
  Query next_end(database, "SELECT min(end_time) FROM run WHERE end_time >= ?");
  Query mark(database, "INSERT OR IGNORE INTO pending_prices VALUES (?)");
  // Rates go by a run's start, which a wrong clock may put after its end.
  if (next_end.with(INT64_MIN).single<std::int64_t>().value_or(time) < time) {
    Query(database, R"(
      INSERT OR IGNORE INTO pending_prices
      SELECT end_time / 86400 FROM run NOT INDEXED WHERE end_time < ?1 AND start_time >= ?1)")
        .run_with(time);
  }
  while (const auto end_time = next_end.with(time).single<std::int64_t>()) {
    const std::int64_t day = *end_time / kDayS;
    mark.with(day).run();
    time = (day + 1) * kDayS;
  }
}

void mark_days_with_whole_nodes(Database& database, std::int64_t since) {
  mark_price_days_with(database, kWholeNode | kUnpaidWholeNode, since);
}

void mark_days_with_unknown_sizes(Database& database) {
  mark_price_days_with(database, kNodeSizeUnknown | kUnpaidNodeSizeUnknown, kAllTime.begin);
}

void mark_price_days_of_job(Database& database, std::string_view job_number) {
  const auto [first, beyond] = run_keys_of_job(job_number);
  Query(database,
        "INSERT OR IGNORE INTO pending_prices SELECT end_time / 86400 FROM run WHERE run_key >= ? "
        "AND run_key < ?")
      .run_with(first, beyond);
}

void forget_priced_days(Database& database) {
  database.sql().exec(R"(
      INSERT OR IGNORE INTO pending_prices SELECT end_time / 86400 FROM invoiced_run;
      DELETE FROM day_charge; DELETE FROM day_use; DELETE FROM summed_day;
      DELETE FROM ledger_month; DELETE FROM day_sum; DELETE FROM calendar_day;
      INSERT OR IGNORE INTO pending_item SELECT item, date FROM billed_item_day;
      DELETE FROM item_charge; DELETE FROM item_month)");
  mark_days_of_all_items(database, kAllTime);
  mark_price_days_since(database, kAllTime.begin);
}

void thaw_from(Database& database, const std::string& month) {
  Query(database, "DELETE FROM invoiced_run WHERE invoice_month >= ?").run_with(month);
  Query(database, "DELETE FROM held_run WHERE month >= ?").run_with(month);
  thaw_items_from(database, month);
  // Runs that were billed and are gone have to be reversed again.
  Query(database, "INSERT OR IGNORE INTO pending_prices SELECT end_time / 86400 FROM invoiced_run")
      .run();
  Query(database, R"(
      INSERT OR IGNORE INTO pending_estimates SELECT cluster_id, day FROM day_summary WHERE day >= ?)")
      .run_with(month_period(database.calendar(), month).begin / kDayS);
}

bool has_pending_prices(const Database& database) {
  return Query(database, R"(
      SELECT 1 FROM pending_job UNION ALL SELECT 1 FROM pending_day
      UNION ALL SELECT 1 FROM pending_estimates UNION ALL SELECT 1 FROM pending_prices
      UNION ALL SELECT 1 FROM pending_item)")
      .next();
}

void extend_calendar_days(Database& database) {
  constexpr std::int64_t kYear2100 = 4'102'444'800;  // Bounds the work that a wrong clock can make.
  const auto ends = span_of_run_ends(database);
  if (!ends) return;
  Query insert(database, "INSERT OR IGNORE INTO calendar_day VALUES (?, ?, ?)");
  const auto add_days = [&](std::int64_t time, std::int64_t end) {
    while (time < std::min(end, kYear2100)) {
      const Period day = database.calendar().day_around(time);
      insert.with(day.end, day.begin, database.calendar().day(time)).run();
      time = day.end;
    }
  };
  const std::int64_t begin = ends->begin - kLongestSpreadRunS;
  Period known;
  Query(database, "SELECT ifnull(min(begin_time), ?1), ifnull(max(end_time), ?1) FROM calendar_day")
      .with(begin)
      .next(known.begin, known.end);
  add_days(begin, known.begin);
  add_days(known.end, ends->end);
}

std::vector<std::string> charged_months(const Database& database) {
  std::vector<std::string> months;
  Query next_month(database, R"(
      SELECT min(month) FROM (SELECT min(month) AS month FROM day_charge WHERE month > ?1
                              UNION ALL SELECT min(date) FROM item_month WHERE date > ?1))");
  std::optional<std::string> month = "";
  while ((month = next_month.with(*month).single<std::string>())) months.push_back(*month);
  return months;
}

}  // namespace jobmeter
