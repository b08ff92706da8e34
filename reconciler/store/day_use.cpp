#include "reconciler/store/day_use.h"

#include <algorithm>
#include <map>
#include <tuple>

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

}  // namespace jobmeter
