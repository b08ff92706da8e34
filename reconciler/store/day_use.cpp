#include "reconciler/store/day_use.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "reconciler/store/charges.h"
#include "reconciler/store/item_charges.h"
#include "reconciler/store/sqlite/exact_columns.h"

namespace jobmeter {
namespace {

// By payer, unit and class.
using UseSums = std::map<std::tuple<std::string, std::string, std::string>, Cost>;

void add_use(UseSums& sums, const Charge& charge, const Policy& policy) {
  for (const auto& [unit, amount] : amounts_due(charge, policy))
    sums[{charge.terms.payer, std::string(unit), charge.terms.payer_class}] += amount;
}

// Reads a date, a payer, a unit, a class and the parts.
void for_each_use_in(Query& query, const std::function<void(const DayUse&)>& visit) {
  for (DayUse use; query.next(use.date, use.payer, use.unit, use.payer_class);) {
    use.amount = {read_exact(query).value_or(0)};
    visit(use);
  }
}

// `runs` gives a user, the end of a day and a run's id.
void write_users_use(Database& database, Query& runs, const ChargeTable& charges,
                     const Policy& policy) {
  std::map<std::pair<std::string, std::int64_t>, UseSums> by_user_and_day;
  std::pair<std::string, std::int64_t> key;
  for (std::int64_t run_id = 0; runs.next(key.first, key.second, run_id);) {
    if (const auto charge = charges.charge_of(run_id))
      add_use(by_user_and_day[key], *charge, policy);
  }
  Query insert(database, "INSERT INTO user_use VALUES (?, ?, ?, ?, ?, ?)");
  for (const auto& [when, sums] : by_user_and_day) {
    const std::string date = database.calendar().day(when.second - 1);
    for (const auto& [whose, amount] : sums) {
      const auto& [payer, unit, payer_class] = whose;
      bind_exact(insert.with(when.first, date, payer, unit, payer_class), amount.parts).run();
    }
  }
}

}  // namespace

void replace_day_use(Database& database, const std::string& date, const std::vector<Charge>& sums,
                     const Policy& policy) {
  UseSums uses;
  for (const Charge& sum : sums) add_use(uses, sum, policy);
  for (const std::string& item : charged_items(database)) {
    for_each_item_charge(database, item, date, date,
                         [&](const ItemCharge& one) { add_use(uses, one.charge, policy); });
  }
  Query(database, "DELETE FROM day_use WHERE date = ?").run_with(date);
  Query insert(database, "INSERT INTO day_use VALUES (?, ?, ?, ?, ?)");
  for (const auto& [whose, amount] : uses) {
    const auto& [payer, unit, payer_class] = whose;
    bind_exact(insert.with(payer, date, unit, payer_class), amount.parts).run();
  }
}

std::vector<DayUse> use_of_payers(const Database& database, const PayerNames& payers,
                                  const std::string& first_month) {
  std::vector<DayUse> uses;
  Query query(database, R"(
      SELECT date, payer, unit, payer_class, parts FROM main.day_use WHERE payer = ? AND date >= ?
      ORDER BY date, unit, payer_class)");
  for (const std::string& payer : payers)
    for_each_use_in(query.with(payer, first_month),
                    [&](const DayUse& use) { uses.push_back(use); });
  if (payers.size() > 1) std::ranges::stable_sort(uses, {}, &DayUse::date);
  return uses;
}

std::vector<std::string> payers_with_use(const Database& database, const std::string& first_month) {
  std::vector<std::string> payers;
  // The plus has SQLite search by date, and not read all in the order of their payers.
  Query query(database, first_month.empty()
                            ? "SELECT DISTINCT payer FROM day_use WHERE ? = ''"
                            : "SELECT DISTINCT +payer FROM day_use WHERE date >= ?");
  query.with(first_month);
  for (std::string payer; query.next(payer);) payers.push_back(payer);
  return payers;
}

std::string last_day_of_use(const Database& database, const std::optional<std::string>& payer) {
  Query query(database,
              std::string("SELECT max(date) FROM day_use") + (payer ? " WHERE payer = ?" : ""));
  if (payer) query.with(payer);
  return query.single<std::string>().value_or("");
}

void for_each_day_use(const Database& database, const std::string& first_month,
                      const std::function<void(const DayUse&)>& visit) {
  Query query(database,
              std::string("SELECT date, payer, unit, payer_class, parts FROM day_use WHERE ") +
                  (first_month.empty() ? "? = ''" : "date >= ?"));
  for_each_use_in(query.with(first_month), visit);
}

void replace_users_use(Database& database, Period day, const ChargeTable& charges,
                       const Policy& policy) {
  if (policy.limits.empty()) return;
  Query(database, "DELETE FROM user_use WHERE date = ?")
      .run_with(database.calendar().day(day.begin));
  Query runs(database, R"(
      SELECT d.user, d.day_end, j.value FROM day_runs AS d CROSS JOIN json_each(d.run_ids) AS j
      WHERE d.day_end = ? AND d.user IN (SELECT user FROM use_limit))");
  write_users_use(database, runs.with(day.end), charges, policy);
}

void replace_use_of_user(Database& database, const std::string& user, const Policy& policy) {
  Query(database, "DELETE FROM user_use WHERE user = ?").run_with(user);
  Query runs(database, R"(
      SELECT d.user, d.day_end, j.value FROM day_runs AS d CROSS JOIN json_each(d.run_ids) AS j
      WHERE d.user = ?)");
  write_users_use(database, runs.with(user), ChargeTable(database), policy);
}

std::vector<DayUse> use_of_user(const Database& database, const std::string& user,
                                const std::string& first_month) {
  std::vector<DayUse> uses;
  Query query(database, R"(
      SELECT date, payer, unit, payer_class, parts FROM main.user_use WHERE user = ? AND date >= ?)");
  for_each_use_in(query.with(user, first_month), [&](const DayUse& use) { uses.push_back(use); });
  return uses;
}

}  // namespace jobmeter
