#include "reconciler/store/ledger_tables.h"

#include <array>

#include "reconciler/store/sqlite/exact_columns.h"

namespace jobmeter {
namespace {

constexpr std::array kDrawnParts = {&Drawn::covered, &Drawn::unbilled, &Drawn::invoiced,
                                    &Drawn::invoiced_earlier};

}  // namespace

std::string kept_month_before(const Database& database, const std::string& month) {
  return Query(database, "SELECT max(month) FROM main.ledger_month WHERE month < ?")
      .with(month)
      .single<std::string>()
      .value_or("");
}

std::vector<std::string> payers_with_state(const Database& database,
                                           const std::string& kept_month) {
  std::vector<std::string> payers;
  Query query(database,
              "SELECT DISTINCT payer FROM main.ledger_month WHERE month = ? AND unit <> ''");
  query.with(kept_month);
  for (std::string payer; query.next(payer);) payers.push_back(payer);
  return payers;
}

LedgerState ledger_state(const Database& database, const PayerNames& payers,
                         const std::string& kept_month) {
  LedgerState state{kept_month};
  if (state.month.empty()) return state;
  Query query(database, R"(
      SELECT grant_id, period, unit, covered, unbilled, invoiced, invoiced_earlier
      FROM main.ledger_month WHERE payer = ? AND month = ? AND unit <> '')");
  for (const std::string& payer : payers) {
    query.with(payer, state.month);
    for (KeptDraw kept{payer}; query.next(kept.grant_id, kept.period, kept.unit);) {
      for (Cost Drawn::*part : kDrawnParts) kept.drawn.*part = {read_exact(query).value_or(0)};
      state.draws.push_back(kept);
    }
  }
  return state;
}

struct LedgerWriter::Statements {
  Query add_draw;
  Query put_allocation;
  Query drop_later_allocations;
};

LedgerWriter::LedgerWriter(Database& database, const std::string& kept_month,
                           const std::vector<std::string>& new_months)
    : statements_(new Statements{
          {database, "INSERT INTO ledger_month VALUES " + rows_of_parameters(1, 9)},
          {database, "REPLACE INTO allocation VALUES " + rows_of_parameters(1, 6)},
          {database, "DELETE FROM allocation WHERE grant_id = ? AND from_date > ?"}}) {
  if (kept_month.empty()) Query(database, "DELETE FROM allocation").run();
  Query(database, "DELETE FROM ledger_month WHERE month > ?").run_with(kept_month);
  for (const std::string& month : new_months) add_state({month, {KeptDraw()}});
}

LedgerWriter::~LedgerWriter() = default;

void LedgerWriter::add_state(const LedgerState& state) {
  for (const KeptDraw& kept : state.draws) {
    Query& insert =
        statements_->add_draw.with(kept.payer, state.month, kept.grant_id, kept.period, kept.unit);
    for (Cost Drawn::*part : kDrawnParts) bind_exact(insert, (kept.drawn.*part).parts);
    insert.run();
  }
}

void LedgerWriter::replace_allocations(const std::vector<Allocation>& allocations) {
  for (const Allocation& one : allocations) {
    const StoredAllocation row = as_stored(one);
    statements_->put_allocation.run_with(one.grant->id, row.from, row.until, row.used,
                                         row.remaining, row.granted);
    // A grant without an end may have been laid out further, for use that is now forgotten.
    if (one.grant->recurs() && (&one == &allocations.back() || (&one + 1)->grant != one.grant))
      statements_->drop_later_allocations.run_with(one.grant->id, row.from);
  }
}

StoredAllocation as_stored(const Allocation& allocation) {
  return {allocation.from, allocation.until(), allocation.granted().units(),
          (allocation.granted() - allocation.remaining()).units(), allocation.remaining().units()};
}

std::map<std::int64_t, std::vector<StoredAllocation>> stored_allocations(const Database& database) {
  std::map<std::int64_t, std::vector<StoredAllocation>> by_grant;
  Query query(database,
              "SELECT grant_id, from_date, to_date, granted, used, remaining FROM allocation ORDER "
              "BY 1, 2");
  StoredAllocation row;
  for (std::int64_t id = 0;
       query.next(id, row.from, row.until, row.granted, row.used, row.remaining);)
    by_grant[id].push_back(row);
  return by_grant;
}

}  // namespace jobmeter
