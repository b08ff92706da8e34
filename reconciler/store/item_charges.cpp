#include "reconciler/store/item_charges.h"

#include <fmt/format.h>

#include "reconciler/store/sqlite/exact_columns.h"
#include "reconciler/store/sqlite/row_inserter.h"

namespace jobmeter {
namespace {

constexpr std::size_t kItemChargeColumns = 21 + kMostFormulas;

constexpr std::string_view kReadItemColumns = R"(
    item, date, payer, name, rate_id, waiver_id, status, flags, payer_class, faults, read_days,
    carried_days, unread_days, quota_days, uses, core_s, idle_core_s, used_bytes, quota_bytes,
    quantity_parts, result0, result1, result2, result3, result4, result5)";

void visit_item_rows(Query& query, const ItemChargeVisitor& visit) {
  while (query.next()) {
    ItemCharge one;
    Terms& terms = one.charge.terms;
    ItemSums& sums = one.sums;
    int status = 0;
    query.read(one.item, one.date, terms.payer, one.name, terms.rate_id, terms.waiver_id, status,
               terms.flags, terms.payer_class, terms.faults, sums.read_days, sums.carried_days,
               sums.unread_days, sums.quota_days, sums.uses, sums.core_s, sums.idle_core_s);
    terms.status = static_cast<ChargeStatus>(status);
    for (__int128* number : {&sums.used_bytes, &sums.quota_bytes, &sums.quantity.parts})
      *number = read_exact(query).value_or(0);
    for (Cost& result : one.charge.quantities.results)
      result.parts = read_exact(query).value_or(0) * kPartsPerStep;
    visit(one);
  }
}

std::vector<ItemCharge> item_rows(Query& query) {
  std::vector<ItemCharge> all;
  visit_item_rows(query, [&](ItemCharge& one) { all.push_back(std::move(one)); });
  return all;
}

void replace_item_rows(Database& database, const std::string& table, const std::string& item,
                       const std::string& date, const std::vector<ItemCharge>& charges) {
  Query(database, "DELETE FROM " + table + " WHERE item = ? AND date = ?").run_with(item, date);
  if (charges.empty()) return;
  const auto bind_unless_zero = [](Query& query, __int128 number) {
    bind_exact(query, number == 0 ? std::nullopt : std::optional(number));
  };
  RowInserter(database, table, "", kItemChargeColumns)
      .insert(charges.size(), [&](Query& query, std::size_t i) {
        const Terms& terms = charges[i].charge.terms;
        const ItemSums& sums = charges[i].sums;
        query.also(item, date, terms.payer, i, charges[i].name, terms.rate_id, terms.waiver_id,
                   static_cast<int>(terms.status), terms.flags, terms.payer_class, terms.faults,
                   sums.read_days, sums.carried_days, sums.unread_days, sums.quota_days, sums.uses,
                   sums.core_s, sums.idle_core_s);
        for (const __int128 number : {sums.used_bytes, sums.quota_bytes, sums.quantity.parts})
          bind_unless_zero(query, number);
        for (const Cost result : charges[i].charge.quantities.results)
          bind_unless_zero(query, result.parts / kPartsPerStep);
      });
}

}  // namespace

std::vector<std::string> charged_items(const Database& database) {
  std::vector<std::string> items;
  Query next(database, "SELECT min(item) FROM main.item_charge WHERE item > ?");
  std::optional<std::string> item = "";
  while ((item = next.with(*item).single<std::string>())) items.push_back(*item);
  return items;
}

void for_each_item_charge(const Database& database, const std::string& item,
                          const std::string& first_date, const std::string& last_date,
                          const ItemChargeVisitor& visit) {
  Query query(database, fmt::format(R"(
      SELECT {} FROM item_charge WHERE item = ? AND date BETWEEN ? AND ?
      ORDER BY date, payer, part)",
                                    kReadItemColumns));
  visit_item_rows(query.with(item, first_date, last_date), visit);
}

std::vector<ItemCharge> item_charges_on(const Database& database, const std::string& item,
                                        const std::string& date,
                                        const std::optional<std::string>& payer) {
  Query query(
      database,
      fmt::format("SELECT {} FROM item_charge WHERE item = ? AND date = ? {} ORDER BY payer, part",
                  kReadItemColumns, payer ? "AND payer = ?" : ""));
  query.with(item, date);
  return item_rows(payer ? query.also(payer) : query);
}

void replace_item_charges(Database& database, const std::string& item, const std::string& date,
                          const std::vector<ItemCharge>& charges) {
  replace_item_rows(database, "item_charge", item, date, charges);
}

void sum_up_item_month(Database& database, const std::string& item, const std::string& month) {
  ItemMonth sums;
  for_each_item_charge(database, item, month, last_day_of_month(month),
                       [&](const ItemCharge& one) { sums.add(one); });
  replace_item_rows(database, "item_month", item, month, std::move(sums).sums());
}

std::vector<ItemCharge> item_sums_of(const Database& database, const std::string& month) {
  Query query(database,
              fmt::format("SELECT {} FROM item_month WHERE date = ? ORDER BY item, payer, part",
                          kReadItemColumns));
  return item_rows(query.with(month));
}

bool has_item_charge(const Database& database, const std::string& first_date,
                     const std::string& last_date) {
  return Query(database, "SELECT 1 FROM item_charge WHERE date BETWEEN ? AND ?")
      .with(first_date, last_date)
      .next();
}

std::vector<ItemCharge> billed_items_on(const Database& database, const std::string& item,
                                        const std::string& date, const std::string& last_month) {
  Query query(database, fmt::format(R"(
      SELECT {} FROM billed_item WHERE item = ?1 AND date = ?2 AND invoice_month = (
        SELECT max(invoice_month) FROM billed_item_day
        WHERE item = ?1 AND date = ?2 AND invoice_month <= ?3)
      ORDER BY payer, part)",
                                    kReadItemColumns));
  return item_rows(query.with(item, date, last_month));
}

std::vector<ItemCharge> billed_item_sums(const Database& database, const std::string& month,
                                         const std::string& last_month) {
  Query days(database,
             "SELECT DISTINCT date, item FROM billed_item_day WHERE date BETWEEN ? AND ?");
  days.with(month, last_day_of_month(month));
  ItemMonth sums;
  for (std::string date, item; days.next(date, item);) {
    for (const ItemCharge& one : billed_items_on(database, item, date, last_month)) sums.add(one);
  }
  return std::move(sums).sums();
}

void note_item_adjustment(Database& database, const std::string& item, const std::string& date,
                          const std::string& open_month, bool differs) {
  Query(database, differs ? "INSERT OR IGNORE INTO billed_item_day VALUES (?, ?, ?)"
                          : "DELETE FROM billed_item_day WHERE item = ? AND date = ? AND "
                            "invoice_month = ?")
      .run_with(item, date, open_month);
}

std::vector<std::pair<std::string, std::string>> adjusted_item_days(const Database& database,
                                                                    const std::string& open_month) {
  Query query(database,
              "SELECT item, date FROM billed_item_day WHERE invoice_month = ? ORDER BY date");
  query.with(open_month);
  std::vector<std::pair<std::string, std::string>> days;
  for (std::string item, date; query.next(item, date);) days.emplace_back(item, date);
  return days;
}

void freeze_items(Database& database, const std::string& last_closed, const std::string& month) {
  for (const std::string& item : charged_items(database)) {
    Query(database, R"(
        INSERT INTO billed_item_day
        SELECT DISTINCT item, date, substr(date, 1, 7) FROM item_charge
        WHERE item = ? AND date > ? AND date <= ?)")
        .run_with(item, last_closed.empty() ? "" : last_day_of_month(last_closed),
                  last_day_of_month(month));
  }
  Query(database, R"(
      INSERT INTO billed_item
      SELECT d.invoice_month, c.* FROM billed_item_day AS d
      CROSS JOIN item_charge AS c ON c.item = d.item AND c.date = d.date
      WHERE d.invoice_month > ? AND c.flags & ? = 0)")
      .run_with(last_closed, std::uint32_t{kBeforeBilling});
}

void thaw_items_from(Database& database, const std::string& month) {
  Query(database, R"(
      INSERT OR IGNORE INTO pending_item
      SELECT item, date FROM billed_item_day WHERE invoice_month >= ?)")
      .run_with(month);
  for (const std::string table : {"billed_item_day", "billed_item"})
    Query(database, "DELETE FROM " + table + " WHERE invoice_month >= ?").run_with(month);
}

}  // namespace jobmeter
