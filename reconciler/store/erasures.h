// The record of erasures, and all that an erasure changes in tables that are not derived again.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/decision.h"
#include "reconciler/billing/policy.h"
#include "reconciler/model/erasure.h"
#include "reconciler/store/database.h"

namespace jobmeter {

Erasures read_erasures(const Database& database);

// The runs of one user that started before `until`, or everyone's that ended before it.
struct ErasureRequest {
  std::optional<std::string> user;
  std::int64_t until = 0;
};

struct RunsToErase {
  std::int64_t runs = 0;
  std::vector<std::string> users;
  std::int64_t last_start = 0;
};

// Those that still have their names.
RunsToErase runs_to_erase(const Database& database, const ErasureRequest& request);

void add_erasure(Database& database, const ErasureRequest& request, const Signature& signature);

// Stores each run's payer and marks, and marks every job that may have a name in it as pending.
void keep_payers_and_mark_jobs(Database& database, const ErasureRequest& request,
                               const Payers& payers);

// Whether the payer's name can go with the user's: no closed invoice has it, and no run that keeps
// its user. When only older runs are erased, no rule, grant, limit, decision or item may have it
// either.
bool can_rename_payer(const Database& database, const std::string& payer,
                      const ErasureRequest& request);
void rename_payer(Database& database, const std::string& payer, const std::string& pseudonym);

// In the runs that closed invoices keep, in odd lines and in the log of notices. For one user also
// in rules, limits, items, queued jobs and contacts.
void erase_in_other_tables(Database& database, const ErasureRequest& request,
                           const Erasures& erasures);

bool is_erased_line(const Database& database, std::string_view text);

// Call when the runs have been derived and priced again.
void drop_unused_programs(Database& database);

// Writes the file anew, so that no free page has what was erased. Not in a transaction. False if a
// reader still keeps old pages in the -wal file.
bool compact_file(Database& database);

// Each column that still has the name as a word, such as "decision.reason".
std::vector<std::string> columns_naming(const Database& database, const std::string& name);

// By their pseudonyms: the names that rules, formulas or payers still have.
std::map<std::string, std::string, std::less<>> names_behind_pseudonyms(const Database& database,
                                                                        const Policy& policy);

}  // namespace jobmeter
