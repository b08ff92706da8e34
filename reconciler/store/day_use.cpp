#include "reconciler/store/day_use.h"

#include <tuple>

#include "reconciler/store/sqlite/exact_columns.h"

namespace jobmeter {

void replace_day_use(Database& database, const std::string& date, const std::vector<Charge>& sums,
                     const Policy& policy) {
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, Cost> uses;
  for (const Charge& sum : sums) {
    for (const auto& [unit, amount] : amounts_of(sum, policy))
      uses[{sum.terms.payer, unit, sum.terms.payer_class}] += amount;
  }
  Query(database, "DELETE FROM day_use WHERE date = ?").run_with(date);
  Query insert(database, "INSERT INTO day_use VALUES (?, ?, ?, ?, ?)");
  for (const auto& [whose, amount] : uses) {
    const auto& [payer, unit, payer_class] = whose;
    bind_exact(insert.with(payer, date, unit, payer_class), amount.parts).run();
  }
}

std::vector<DayUse> use_of_payer(const Database& database, std::string_view payer) {
  std::vector<DayUse> uses;
  Query query(
      database,
      "SELECT date, unit, payer_class, parts FROM day_use WHERE payer = ? ORDER BY 1, 2, 3");
  query.with(payer);
  for (DayUse use; query.next(use.date, use.unit, use.payer_class);) {
    use.amount = {read_exact(query).value_or(0)};
    uses.push_back(use);
  }
  return uses;
}

std::vector<std::string> payers_with_use(const Database& database) {
  std::vector<std::string> payers;
  Query query(database, "SELECT DISTINCT payer FROM day_use");
  for (std::string payer; query.next(payer);) payers.push_back(payer);
  return payers;
}

void for_each_day_use(const Database& database,
                      const std::function<void(const std::string& payer, const DayUse&)>& visit) {
  Query query(database, "SELECT payer, date, unit, payer_class, parts FROM day_use");
  DayUse use;
  for (std::string payer; query.next(payer, use.date, use.unit, use.payer_class);) {
    use.amount = {read_exact(query).value_or(0)};
    visit(payer, use);
  }
}

void clear_allocations(Database& database) { Query(database, "DELETE FROM allocation").run(); }

void add_allocations(Database& database, const std::vector<Allocation>& allocations) {
  Query insert(database, "INSERT INTO allocation VALUES (?, ?, ?, ?, ?)");
  for (const Allocation& one : allocations)
    insert.run_with(one.grant->id, one.from, one.until, one.used.units(), one.remaining().units());
}

std::map<std::int64_t, Drawn> drawn_on_grants(const Database& database) {
  std::map<std::int64_t, Drawn> by_grant;
  Query query(database, "SELECT grant_id, sum(used), sum(remaining) FROM allocation GROUP BY 1");
  Drawn drawn;
  for (std::int64_t id = 0; query.next(id, drawn.used, drawn.remaining);) by_grant[id] = drawn;
  return by_grant;
}

}  // namespace jobmeter
