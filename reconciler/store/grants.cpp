#include "reconciler/store/grants.h"

#include <algorithm>
#include <set>
#include <utility>

#include "reconciler/store/sqlite/query.h"

namespace jobmeter {
namespace {

constexpr const char* kUnlimited = "unlimited";

void add_entries(const Database& database, std::vector<Signed<Grant>>& grants) {
  Query query(database, R"(
      SELECT grant_id, decision_id, date, amount, to_date, revoked_at IS NOT NULL
      FROM grant_entry JOIN decision ON id = decision_id ORDER BY date, decision_id)");
  std::int64_t grant_id = 0;
  std::string_view amount;
  for (GrantEntry entry;
       query.next(grant_id, entry.decision_id, entry.date, amount, entry.until, entry.revoked);) {
    entry.amount = parse_signed_amount(amount).value_or(Cost());
    const auto grant = std::ranges::lower_bound(grants, grant_id, {}, &Signed<Grant>::id);
    if (grant != grants.end() && grant->id == grant_id) grant->value.entries.push_back(entry);
  }
}

}  // namespace

std::vector<Signed<Grant>> read_grants(const Database& database) {
  std::vector<Signed<Grant>> grants;
  Query query(database, R"(
      SELECT id, payer, unit, amount, period_months, carry, shared, hard, overdraft, used_before, note,
             transfer_id, from_date, to_date, set_by, set_at, removed_by, removed_at
      FROM unit_grant ORDER BY id)");
  Signed<Grant> entry;
  Grant& grant = entry.value;
  int months = 0;
  for (std::string_view amount, overdraft, used_before;
       query.next(grant.id, grant.payer, grant.unit, amount, months, grant.carry, grant.shared,
                  grant.hard, overdraft, used_before, grant.note, grant.transfer_id);) {
    grant.amount = parse_amount(amount).value_or(Cost());
    grant.recurrence = static_cast<Recurrence>(months);
    grant.overdraft = parse_amount(overdraft);
    grant.used_before = parse_amount(used_before).value_or(Cost());
    read_history(database, query, entry);
    entry.id = grant.id;
    grant.removed = entry.removed.has_value();
    grants.push_back(entry);
  }
  add_entries(database, grants);
  return grants;
}

std::int64_t add_grant(Database& database, const GrantTerms& terms, const Signature& signature,
                       std::optional<std::int64_t> transfer_id) {
  Query(database, R"(
      INSERT INTO unit_grant
      VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL, ?, ?, ?, ?))")
      .run_with(terms.payer, terms.unit, format_amount(terms.amount),
                static_cast<int>(terms.recurrence), terms.hard,
                terms.overdraft ? format_amount(*terms.overdraft) : kUnlimited, terms.note,
                terms.validity.from, terms.validity.until, signature.name, signature.time,
                terms.carry, terms.shared, format_amount(terms.used_before), transfer_id);
  return database.sql().getLastInsertRowid();
}

void revoke_grant(Database& database, std::int64_t id, const std::string& reason,
                  const Signature& signature) {
  Query(database,
        "UPDATE unit_grant SET removed_by = ?, removed_at = ?, removed_reason = ? WHERE id = ?")
      .run_with(signature.name, signature.time, reason, id);
}

void add_grant_entry(Database& database, std::int64_t grant_id, const GrantEntry& entry) {
  Query(database, "INSERT INTO grant_entry VALUES (?, ?, ?, ?, ?)")
      .run_with(entry.decision_id, grant_id, entry.date, format_amount(entry.amount), entry.until);
}

std::vector<Signed<Limit>> read_limits(const Database& database) {
  std::vector<Signed<Limit>> limits;
  Query query(database, R"(
      SELECT id, payer, user, unit, amount, period_months,
             from_date, to_date, set_by, set_at, removed_by, removed_at
      FROM use_limit ORDER BY id)");
  Signed<Limit> entry;
  Limit& limit = entry.value;
  int months = 0;
  for (std::string_view amount;
       query.next(limit.id, limit.payer, limit.user, limit.unit, amount, months);) {
    limit.amount = parse_amount(amount).value_or(Cost());
    limit.recurrence = static_cast<Recurrence>(months);
    read_history(database, query, entry);
    entry.id = limit.id;
    limit.removed = entry.removed.has_value();
    limits.push_back(entry);
  }
  return limits;
}

std::int64_t add_limit(Database& database, const Limit& limit, const Signature& signature) {
  Query(database,
        "INSERT INTO use_limit VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL)")
      .run_with(limit.payer, limit.user, limit.unit, format_amount(limit.amount),
                static_cast<int>(limit.recurrence), limit.validity.from, limit.validity.until,
                signature.name, signature.time);
  return database.sql().getLastInsertRowid();
}

std::optional<std::int64_t> remove_limit(Database& database, std::int64_t id,
                                         const Signature& signature,
                                         std::optional<std::int64_t> replaced_by) {
  return remove_row(database, "use_limit", id, signature, replaced_by);
}

bool can_refuse_jobs(const Database& database) {
  return Query(database, R"(
      SELECT 1 FROM unit_grant UNION ALL SELECT 1 FROM use_limit
      UNION ALL SELECT 1 FROM payer_rule WHERE kind IN ('member', 'member_group'))")
      .next();
}

void note_billed_policy(Database& database) {
  database.sql().exec(R"(
      DELETE FROM billed_with;
      INSERT INTO billed_with
      SELECT 'grant', id FROM unit_grant WHERE removed_at IS NULL
      UNION ALL SELECT 'rate', id FROM rate WHERE item <> '' AND removed_at IS NULL
      UNION ALL SELECT 'price', id FROM unit_price WHERE removed_at IS NULL
      UNION ALL SELECT 'entry', id FROM grant_entry JOIN decision ON id = decision_id
                WHERE revoked_at IS NULL)");
}

Policy billed_policy(const Database& database, Policy policy) {
  std::set<std::pair<std::string, std::int64_t>> stood;
  Query query(database, "SELECT kind, id FROM billed_with");
  for (std::pair<std::string, std::int64_t> row; query.next(row.first, row.second);)
    stood.insert(row);
  for (UnitPrice& price : policy.prices) price.removed = !stood.contains({"price", price.id});
  for (Grant& grant : policy.grants) {
    grant.removed = !stood.contains({"grant", grant.id});
    for (GrantEntry& entry : grant.entries)
      entry.revoked = !stood.contains({"entry", entry.decision_id});
  }
  return policy;
}

}  // namespace jobmeter
