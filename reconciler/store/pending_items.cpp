#include "reconciler/store/pending_items.h"

#include <algorithm>

#include "reconciler/billing/dates.h"
#include "reconciler/billing/items.h"
#include "reconciler/model/run.h"
#include "reconciler/store/sqlite/query.h"
#include "reconciler/store/usage_facts.h"

namespace jobmeter {
namespace {

constexpr const char* kPricedUntilSetting = "items_priced_until";

std::string days_later(const std::string& date, std::int64_t days) {
  return date_of_day(day_number(date) + days);
}

bool has_reservation_rate(const Database& database) {
  return Query(database, "SELECT 1 FROM rate WHERE item = ? AND removed_at IS NULL")
      .with(kReservationItem)
      .next();
}

std::vector<Period> reserved_times_in(const Database& database, Period period) {
  Query query(database,
              "SELECT begin_time, end_time FROM reservation WHERE begin_time < ? AND end_time > ?");
  query.with(period.end, period.begin);
  std::vector<Period> times;
  for (Period time; query.next(time.begin, time.end);) times.push_back(time.overlap_with(period));
  return times;
}

void mark_reservation_days(Database& database, Period period) {
  for (const Period day :
       database.calendar().days_in(period.overlap_with({0, items_priced_until(database)})))
    mark_item_day(database, std::string(kReservationItem), database.calendar().day(day.begin));
}

void mark_item_dates(Database& database, const std::string& item, const std::string& first,
                     const std::string& last) {
  Query charged(database, "SELECT min(date) FROM item_charge WHERE item = ? AND date > ?");
  const std::string before = day_before(first);
  for (std::optional<std::string> date = before;
       (date = charged.with(item, *date).single<std::string>()) && *date <= last;)
    mark_item_day(database, item, *date);
  for (std::string date = before;
       !(date = next_amount_day(database, item, date)).empty() && date <= last;)
    mark_item_day(database, item, date);

  const std::string yesterday = day_before(database.calendar().day(items_priced_until(database)));
  std::string read = last_read_day(database, item, first);
  if (read.empty()) read = next_read_day(database, item, first);
  while (!read.empty() && read <= last) {
    const std::string next = next_read_day(database, item, read);
    const std::string until = std::min({next.empty() ? std::max(yesterday, read) : day_before(next),
                                        days_later(read, kMostListedUnreadDays), last});
    for (std::string date = std::max(read, first); date <= until; date = day_after(date))
      mark_item_day(database, item, date);
    read = next;
  }
}

}  // namespace

std::map<std::string, std::vector<std::string>> pending_item_days(const Database& database) {
  std::map<std::string, std::vector<std::string>> days;
  Query query(database, "SELECT date, item FROM pending_item");
  for (std::string date, item; query.next(date, item);) days[date].push_back(item);
  return days;
}

std::string first_pending_item_day(const Database& database) {
  return Query(database, "SELECT min(date) FROM pending_item").single<std::string>().value_or("");
}

void clear_pending_item_days(Database& database) {
  Query(database, "DELETE FROM pending_item").run();
}

void mark_item_day(Database& database, const std::string& item, const std::string& date) {
  Query(database, "INSERT OR IGNORE INTO pending_item VALUES (?, ?)").run_with(item, date);
}

void mark_days_resting_on(Database& database, const std::string& item, const std::string& date) {
  const std::string previous = last_read_day(database, item, day_before(date));
  const std::string next = next_read_day(database, item, date);
  // An unreliable figure looks back past days that have readings.
  const std::string last = next.empty()
                               ? days_later(date, kMostListedUnreadDays)
                               : std::max(day_before(next), days_later(date, kMostCarriedDays));
  mark_item_dates(database, item, previous.empty() ? date : day_after(previous), last);
}

void mark_item_days(Database& database, const std::string& item, Period period) {
  period = period.overlap_with({0, kLatestTime});
  if (period.length_s() == 0) return;
  const Calendar& calendar = database.calendar();
  // A stretch without readings is booked on its first day in the month.
  const std::string first = calendar.day(period.begin);
  const std::string read = last_read_day(database, item, first);
  mark_item_dates(database, item, read.empty() || read == first ? first : day_after(read),
                  calendar.day(period.end - 1));
  if (item != kReservationItem || !has_reservation_rate(database)) return;
  for (const Period time : reserved_times_in(database, period))
    mark_reservation_days(database, time);
}

void mark_days_of_all_items(Database& database, Period period) {
  for (const std::string& item : imported_items(database)) mark_item_days(database, item, period);
  mark_item_days(database, std::string(kReservationItem), period);
}

void mark_days_of_reserved_runs(Database& database) {
  if (!has_reservation_rate(database)) return;
  Query query(database, R"(
      SELECT min(start_time), max(end_time) FROM pending_prices
      CROSS JOIN run INDEXED BY reserved_run
      WHERE reservation IS NOT NULL AND end_time >= day * 86400 AND end_time < (day + 1) * 86400
      GROUP BY day
      UNION ALL
      SELECT start_time, ifnull(due_time, start_time + ?) FROM running_run
      WHERE reservation IS NOT NULL)");
  query.with(kLatestTime);
  std::vector<Period> spans;
  for (Period span; query.next(span.begin, span.end);) spans.push_back(span);
  std::ranges::sort(spans, {}, &Period::begin);
  std::int64_t done = 0;
  for (const Period span : spans) {
    const Period fresh = span.overlap_with({done, span.end});
    if (fresh.length_s() == 0) continue;
    for (const Period time : reserved_times_in(database, fresh))
      mark_reservation_days(database, time);
    done = fresh.end;
  }
}

std::int64_t items_priced_until(const Database& database) {
  return database.number_setting(kPricedUntilSetting);
}

void price_items_until(Database& database, std::int64_t now) {
  const std::int64_t before = items_priced_until(database);
  const Period passed{std::min(before, now), std::max(before, now)};  // Clocks can be put back.
  const std::string first = database.calendar().day(passed.begin);
  const std::string last = database.calendar().day(passed.end);
  const std::vector<std::string> items =
      first == last ? std::vector<std::string>() : imported_items(database);
  if (items.empty() && (passed.length_s() == 0 || reserved_times_in(database, passed).empty()))
    return;
  database.transaction([&] {
    database.set_setting(kPricedUntilSetting, std::to_string(now));
    mark_item_days(database, std::string(kReservationItem), passed);
    for (const std::string& item : items) {
      const std::string read = last_read_day(database, item, first);
      if (read.empty() || first <= days_later(read, kMostListedUnreadDays))
        mark_item_dates(database, item, read.empty() ? first : day_after(read), last);
      else if (const std::string next = next_read_day(database, item, first); !next.empty())
        mark_item_dates(database, item, next, last);
    }
  });
}

}  // namespace jobmeter
