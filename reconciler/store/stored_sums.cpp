#include "reconciler/store/stored_sums.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "reconciler/store/priced_days.h"
#include "reconciler/store/scoped_database.h"
#include "reconciler/store/sqlite/query.h"
#include "reconciler/store/sum_codec.h"

namespace jobmeter {
namespace {

struct SumRow {
  std::int64_t first_time = 0;
  std::string run_ids;
  std::string parts;

  bool operator==(const SumRow&) const = default;
};

using SumRows = std::map<std::pair<std::string, std::string>, SumRow>;  // By user and payer.

SumRows rows_of(const DaySums& sums) {
  SumRows rows;
  for (const auto& [whose, one] : sums.rows()) {
    SumRow& row = rows[{std::string(whose.first), std::string(whose.second)}];
    row = {sums.day().begin, fmt::format("[{}]", fmt::join(one.run_ids, ","))};
    for (const auto& [key, part] : one.parts) {
      if (part.spread.length_s() > 0) row.first_time = std::min(row.first_time, part.spread.begin);
      put_part(row.parts, part);
    }
  }
  return rows;
}

SumRows stored_rows_of(const Database& database, Period day) {
  SumRows rows;
  Query query(database,
              "SELECT user, payer, first_time, run_ids, parts FROM day_sum WHERE day_end = ?");
  query.with(day.end);
  for (std::pair<std::string, std::string> whose; query.next(whose.first, whose.second);) {
    SumRow& row = rows[whose];
    query.read(row.first_time, row.run_ids, row.parts);
  }
  return rows;
}

std::int64_t first_time_of(const SumRows& rows) {
  std::int64_t time = kAllTime.end;
  for (const auto& [whose, row] : rows) time = std::min(time, row.first_time);
  return time;
}

// Another kind of processor may round the last digits otherwise.
bool is_close(double one, double other) {
  return std::abs(one - other) <= 1e-9 * std::max(std::abs(one), 1.0);
}

bool is_close(std::int64_t one, std::int64_t other) { return one == other; }

bool is_close(const Sum& one, const Sum& other) {
  return one.value.has_value() == other.value.has_value() &&
         is_close(one.or_zero(), other.or_zero());
}

bool is_close(const UsePart& one, const UsePart& other) {
  bool same = static_cast<const UseKey&>(one) == other && one.spread == other.spread &&
              is_close(one.worst_waste, other.worst_waste);
  for_each_figure([&](Divided, const auto& a, const auto& b) { same = same && is_close(a, b); },
                  one.usage, other.usage);
  const auto same_amount = [](const UnitAmount& a, const UnitAmount& b) {
    return a.unit == b.unit && is_close(a.charged.units(), b.charged.units()) && a.idle == b.idle;
  };
  const auto same_class = [](const CoreTimeOfClass& a, const CoreTimeOfClass& b) {
    return a.place == b.place && is_close(a.core_s, b.core_s);
  };
  const auto same_scope = [](const auto& a, const auto& b) {
    return a.first == b.first && is_close(a.second, b.second);
  };
  return same && one.waits == other.waits &&
         std::ranges::equal(one.amounts, other.amounts, same_amount) &&
         std::ranges::equal(one.by_efficiency, other.by_efficiency, same_class) &&
         std::ranges::equal(one.usage.co2e_energy_j, other.usage.co2e_energy_j, same_scope);
}

bool is_close(const SumRow& one, const SumRow& other) try {
  if (one == other) return true;
  std::string_view these = one.parts;
  std::string_view those = other.parts;
  for (UsePart a, b; !these.empty() && !those.empty();) {
    take_part(these, a);
    take_part(those, b);
    if (!is_close(a, b)) return false;
  }
  return these.empty() && those.empty() &&
         std::tie(one.first_time, one.run_ids) == std::tie(other.first_time, other.run_ids);
} catch (const std::runtime_error&) {
  return false;
}

}  // namespace

// Today is priced again every minute, so rows that stay as they are are not written.
void replace_day_sums(Database& database, const DaySums& sums) {
  const std::int64_t day_end = sums.day().end;
  const SumRows rows = rows_of(sums);
  SumRows stored = stored_rows_of(database, sums.day());
  Query write(database, R"(
      INSERT INTO day_sum VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6)
      ON CONFLICT (day_end, user, payer) DO UPDATE SET first_time = ?4, run_ids = ?5, parts = ?6)");
  for (const auto& [whose, row] : rows) {
    if (const auto old = stored.extract(whose); old && old.mapped() == row) continue;
    write.run_with(day_end, whose.first, whose.second, row.first_time, row.run_ids,
                   Blob{row.parts});
  }
  Query erase(database, "DELETE FROM day_sum WHERE day_end = ? AND user = ? AND payer = ?");
  for (const auto& [whose, row] : stored) erase.run_with(day_end, whose.first, whose.second);
  Query(database, "DELETE FROM summed_day WHERE day_end = ?").run_with(day_end);
  if (rows.empty()) return;
  Query(database, "INSERT INTO summed_day VALUES (?, ?, ?)")
      .run_with(day_end, first_time_of(rows), Blob{encode_first_starts(sums.first_starts())});
}

bool are_stored(const Database& database, const DaySums& sums) {
  const SumRows rows = rows_of(sums);
  std::int64_t first_time = kAllTime.end;
  std::string hosts;
  Query(database, "SELECT first_time, hosts FROM summed_day WHERE day_end = ?")
      .with(sums.day().end)
      .next(first_time, hosts);
  return first_time == first_time_of(rows) && hosts == encode_first_starts(sums.first_starts()) &&
         std::ranges::equal(rows, stored_rows_of(database, sums.day()),
                            [](const auto& one, const auto& other) {
                              return one.first == other.first && is_close(one.second, other.second);
                            });
}

std::vector<Period> days_with_sums_or_runs(const Database& database) {
  std::vector<Period> days;
  Query next(database, R"(
      SELECT min(time) FROM (SELECT min(end_time) AS time FROM run WHERE end_time >= ?1
                             UNION ALL SELECT min(day_end) - 1 FROM day_sum WHERE day_end > ?1
                             UNION ALL SELECT min(day_end) - 1 FROM summed_day WHERE day_end > ?1))");
  while (const auto time =
             next.with(days.empty() ? kAllTime.begin : days.back().end).single<std::int64_t>())
    days.push_back(database.calendar().day_around(*time));
  return days;
}

void for_each_summed_part(const Database& database, const ReportWindow& window,
                          const std::optional<std::string>& user,
                          const std::optional<std::string>& payer,
                          const std::function<void(UsePart&)>& visit) {
  const bool sees_only_own =
      !sees_everything(database) && database.scoped()->scope().managed_payers.empty();
  const auto whose = sees_only_own && !user ? database.scoped()->scope().user : user;
  // The plus has SQLite seek each day, and not search the period again for each.
  Query query(database, fmt::format(R"(
      SELECT d.day_end, s.id, s.user, s.payer, s.parts
      FROM summed_day AS d CROSS JOIN day_sum AS s ON s.day_end = +d.day_end
      WHERE d.day_end > ?1 AND {} AND {} AND (?4 IS NULL OR s.payer = ?4))",
                                    window.at_end ? "d.day_end <= ?2"
                                                  : "d.first_time < ?2 AND s.first_time < ?2",
                                    whose ? "s.user = ?3" : "?3 IS NULL"));
  query.with(window.period.begin, window.period.end, whose, payer);
  UsePart part;
  Period day;
  std::string_view bytes;
  for (std::int64_t day_end = 0; query.next(day_end, part.sum_id, part.user, part.payer, bytes);) {
    if (day_end != day.end) day = database.calendar().day_around(day_end - 1);
    part.end_time = day.begin;
    while (!bytes.empty()) {
      take_part(bytes, part);
      visit(part);
    }
  }
}

FirstStarts first_starts_in(const Database& database, Period period) {
  FirstStarts starts;
  Query query(database, "SELECT hosts FROM summed_day WHERE day_end > ? AND first_time < ?");
  query.with(period.begin, period.end);
  for (std::string_view bytes; query.next(bytes);) {
    for_each_first_start(bytes, [&](std::int64_t cluster_id, std::string_view host, auto time) {
      if (time < period.end) note_first_start(starts, cluster_id, host, time);
    });
  }
  return starts;
}

std::int64_t end_of_runs_in(const Database& database, Period period) {
  if (has_pending_prices(database)) return kAllTime.end;
  return Query(database, "SELECT max(day_end) FROM summed_day WHERE day_end > ? AND first_time < ?")
      .with(period.begin, period.end)
      .single<std::int64_t>()
      .value_or(period.begin);
}

std::vector<DayUse> use_of_user(const Database& database, const std::string& user,
                                const std::string& first_month, const SiteTerms& site) {
  const Calendar& calendar = database.calendar();
  std::int64_t since = site.billing.period.begin;
  if (!first_month.empty()) since = std::max(since, month_period(calendar, first_month).begin);
  Query query(database,
              "SELECT day_end, payer, parts FROM main.day_sum WHERE user = ? AND day_end > ? "
              "ORDER BY day_end, payer");
  query.with(user, since);
  std::vector<DayUse> uses;
  UsePart part;
  std::string payer;
  std::string_view bytes;
  for (std::int64_t day_end = 0; query.next(day_end, payer, bytes);) {
    std::map<std::pair<std::string_view, std::string_view>, Cost> by_unit_and_class;
    while (!bytes.empty()) {
      take_part(bytes, part);
      for (const UnitAmount& one : part.amounts)
        by_unit_and_class[{one.unit, part.charged_class}] += one.charged;
    }
    for (const auto& [key, amount] : by_unit_and_class) {
      uses.push_back({calendar.day(day_end - 1), payer, std::string(key.first),
                      std::string(key.second), amount});
    }
  }
  return uses;
}

}  // namespace jobmeter
