#pragma once

// Grants with their entries, and limits.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/policy.h"
#include "reconciler/store/signed_rows.h"

namespace jobmeter {

std::vector<Signed<Grant>> read_grants(const Database& database);
std::int64_t add_grant(Database& database, const GrantTerms& terms, const Signature& signature,
                       std::optional<std::int64_t> transfer_id = std::nullopt);
void revoke_grant(Database& database, std::int64_t id, const std::string& reason,
                  const Signature& signature);
// It stands for as long as its decision does.
void add_grant_entry(Database& database, std::int64_t grant_id, const GrantEntry& entry);

std::vector<Signed<Limit>> read_limits(const Database& database);
std::int64_t add_limit(Database& database, const Limit& limit, const Signature& signature);
// Without `replaced_by`, the limit that this one had replaced is restored, and its id is returned.
std::optional<std::int64_t> remove_limit(Database& database, std::int64_t id,
                                         const Signature& signature,
                                         std::optional<std::int64_t> replaced_by = std::nullopt);

// Whether there has been a grant, a limit or a list of members, by which jobs can be refused.
bool can_refuse_jobs(const Database& database);

// Notes which grants, entries and prices stand, when a month is closed.
void note_billed_policy(Database& database);
// `policy`, with just those standing.
Policy billed_policy(const Database& database, Policy policy);

}  // namespace jobmeter
