#pragma once

// What ledgers have worked out: where they stood after each month, and what each grant has left.

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "reconciler/billing/ledger.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// In the service too, these three are not filtered by caller.
// The latest month before `month` after which the ledgers' state was kept. Empty if there is none.
std::string kept_month_before(const Database& database, const std::string& month);
LedgerState ledger_state(const Database& database, const PayerNames& payers,
                         const std::string& kept_month);
std::vector<std::string> payers_with_state(const Database& database, const std::string& kept_month);

// For writing many ledgers' results.
class LedgerWriter {
 public:
  // Forgets the states after `kept_month`. If that is empty, it forgets the allocations too. The
  // caller must then add every payer's state for each of `new_months`.
  LedgerWriter(Database& database, const std::string& kept_month,
               const std::vector<std::string>& new_months);
  ~LedgerWriter();

  void add_state(const LedgerState& state);
  // Each grant's must be in the order of their days, and end with its last.
  void replace_allocations(const std::vector<Allocation>& allocations);

 private:
  struct Statements;
  std::unique_ptr<Statements> statements_;
};

// A row of the view `allocations`.
struct StoredAllocation {
  std::string from;
  std::string until;
  double granted = 0;
  double used = 0;
  double remaining = 0;

  bool operator==(const StoredAllocation&) const = default;
};
StoredAllocation as_stored(const Allocation& allocation);
// By grant, in the order of their days.
std::map<std::int64_t, std::vector<StoredAllocation>> stored_allocations(const Database& database);

}  // namespace jobmeter
