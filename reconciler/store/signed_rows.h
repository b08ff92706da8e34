#pragma once

// What the tables of rates, rules, grants, prices and limits share: who set a row, and who removed
// it.

#include <cstdint>
#include <optional>
#include <string>

#include "reconciler/billing/dates.h"
#include "reconciler/billing/decision.h"
#include "reconciler/store/database.h"

namespace jobmeter {

class Query;

// A row with its history.
template <typename T>
struct Signed {
  std::int64_t id = 0;
  T value;
  Signature set;
  std::optional<Signature> removed;
};

// Reads a name and a time.
std::optional<Signature> read_signature(Query& query);

// Reads from_date and to_date.
Validity read_validity(const Database& database, Query& query);

// Reads from_date, to_date, set_by, set_at, removed_by and removed_at.
void read_history(const Database& database, Query& query, auto& entry) {
  entry.value.validity = read_validity(database, query);
  entry.set = read_signature(query).value_or(Signature());
  entry.removed = read_signature(query);
}

// Without `replaced_by`, the row that this one had replaced is restored, and its id is returned.
std::optional<std::int64_t> remove_row(Database& database, const std::string& table,
                                       std::int64_t id, const Signature& signature,
                                       std::optional<std::int64_t> replaced_by);

}  // namespace jobmeter
