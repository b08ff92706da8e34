#include "reconciler/store/erasures.h"

#include <fmt/format.h>

#include <random>

#include "reconciler/figures/profile.h"
#include "reconciler/model/digest.h"
#include "reconciler/store/runs.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {
namespace {

constexpr const char* kSaltSetting = "erasure_salt";

// Of `run`, with the request's user and time as the first two parameters.
constexpr std::string_view kIsToBeErased =
    "CASE WHEN ?1 IS NULL THEN end_time < ?2 ELSE user = ?1 AND start_time < ?2 END";

std::string runs_with_names() {
  return fmt::format("{} AND user NOT GLOB '{}*'", kIsToBeErased, kPseudonymPrefix);
}

// Each as a table and a column.
std::vector<std::pair<std::string, std::string>> columns_where(const Database& database,
                                                               std::string_view condition) {
  std::vector<std::pair<std::string, std::string>> columns;
  Query query(database, fmt::format(R"(
      SELECT t.name, c.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c
      WHERE t.type = 'table' AND t.name NOT GLOB 'sqlite_*' AND (t.name || c.name) NOT GLOB '*"*' AND {})",
                                    condition));
  for (std::pair<std::string, std::string> one; query.next(one.first, one.second);)
    columns.push_back(one);
  return columns;
}

void erase_odd_lines(Database& database, const ErasureRequest& request) {
  Query lines(database, "SELECT digest, text || ' ' || reason, about_time FROM odd_line");
  Query note(database, "INSERT OR IGNORE INTO erased_line VALUES (?)");
  std::string_view text;
  std::optional<std::int64_t> time;
  for (std::int64_t digest = 0; lines.next(digest, text, time);) {
    if (request.user ? has_word(text, *request.user) : time < request.until) note.run_with(digest);
  }
  Query(
      database,
      "UPDATE odd_line SET text = ?1, reason = ?1 WHERE digest IN (SELECT digest FROM erased_line)")
      .run_with(kErasedText);
}

// The topics stay, so that the others who got a notice do not get it again.
void erase_sent_notices(Database& database, const ErasureRequest& request,
                        const Erasures& erasures) {
  Query rows(
      database,
      "SELECT id, time, user, readers || ' ' || addresses || ' ' || subject FROM sent_notice");
  std::map<std::int64_t, std::string> owners;
  std::int64_t time = 0;
  std::string user;
  std::string_view text;
  for (std::int64_t id = 0; rows.next(id, time, user, text);) {
    if (request.user ? user != *request.user && !has_word(text, *request.user)
                     : time >= request.until)
      continue;
    const bool stays = user.empty() || is_pseudonym(user) || request.user.value_or(user) != user;
    owners[id] = stays ? user : erasures.pseudonym_of(user);
  }
  Query erase(
      database,
      "UPDATE sent_notice SET user = ?2, readers = ?3, addresses = ?3, subject = ?3 WHERE id = ?1");
  for (const auto& [id, owner] : owners) erase.run_with(id, owner, kErasedText);
  Query(database, R"(
      UPDATE notice_topic SET user = (SELECT user FROM sent_notice WHERE id = notice_id)
      WHERE user <> (SELECT user FROM sent_notice WHERE id = notice_id))")
      .run();
}

// A group or an account that others' runs still have keeps its rules.
void erase_user_in_policy(Database& database, const std::string& user,
                          const std::string& pseudonym) {
  for (
      const char* change :
      {"UPDATE payer_rule SET name = ?2 WHERE name = ?1 AND kind IN ('user', 'member', 'manager')",
       R"(UPDATE payer_rule SET name = ?2 WHERE name = ?1 AND kind IN ('group', 'member_group', 'account')
              AND NOT EXISTS (SELECT 1 FROM run WHERE user <> ?1 AND ?1 IN (group_name, account, project)))",
       "UPDATE synced_entry SET name = ?2 WHERE name = ?1",
       "UPDATE use_limit SET user = ?2 WHERE user = ?1",
       "UPDATE reading SET owner = ?2 WHERE owner = ?1",
       "UPDATE reading SET user_group = ?2 WHERE user_group = ?1",
       "UPDATE amount SET owner = ?2 WHERE owner = ?1",
       "UPDATE amount SET user_group = ?2 WHERE user_group = ?1",
       "UPDATE OR REPLACE user_share SET user = ?2 WHERE user = ?1",
       "UPDATE OR REPLACE user_share SET account = ?2 WHERE account = ?1",
       "UPDATE reservation SET user_group = ?2 WHERE user = ?1 AND user_group = ?1",
       "UPDATE reservation SET user = ?2 WHERE user = ?1",
       "UPDATE reservation SET accounts = replace(accounts, json_quote(?1), json_quote(?2))",
       "DELETE FROM contact WHERE user IN (?1, ?2)",
       "DELETE FROM notice_exemption WHERE user IN (?1, ?2)",
       "DELETE FROM queued_job WHERE user IN (?1, ?2)",
       "DELETE FROM fresh_submission WHERE user IN (?1, ?2)"})
    Query(database, change).run_with(user, pseudonym);
}

}  // namespace

Erasures read_erasures(const Database& database) {
  Erasures erasures(database.number_setting(kSaltSetting));
  Query query(database, "SELECT pseudonym, until FROM main.erasure");
  std::optional<std::string> pseudonym;
  for (std::int64_t until = 0; query.next(pseudonym, until);) erasures.add(pseudonym, until);
  return erasures;
}

RunsToErase runs_to_erase(const Database& database, const ErasureRequest& request) {
  RunsToErase found;
  Query query(database, fmt::format(R"(
      SELECT user, count(*), max(start_time) FROM (
        SELECT user, start_time, end_time FROM run
        UNION ALL SELECT user, start_time, due_time FROM running_run)
      WHERE {} GROUP BY user)",
                                    runs_with_names()));
  query.with(request.user, request.until);
  std::string user;
  for (std::int64_t runs = 0, start = 0; query.next(user, runs, start);) {
    found.users.push_back(user);
    found.runs += runs;
    found.last_start = std::max(found.last_start, start);
  }
  return found;
}

void add_erasure(Database& database, const ErasureRequest& request, const Signature& signature) {
  if (!database.setting(kSaltSetting)) {
    std::random_device source;
    database.set_setting(kSaltSetting,
                         std::to_string(std::uniform_int_distribution<std::int64_t>()(source)));
  }
  const auto pseudonym = request.user
                             ? std::optional(read_erasures(database).pseudonym_of(*request.user))
                             : std::nullopt;
  Query(database, "INSERT INTO erasure VALUES (NULL, ?, ?, ?, ?)")
      .run_with(pseudonym, request.until, signature.name, signature.time);
}

void keep_payers_and_mark_jobs(Database& database, const ErasureRequest& request,
                               const Payers& payers) {
  Query runs(
      database,
      "SELECT run_key, user, group_name, account, project, start_time, job_name FROM run WHERE " +
          runs_with_names());
  Query keep(database, "INSERT OR IGNORE INTO erased_run VALUES (?, ?, ?, ?, ?)");
  runs.with(request.user, request.until);
  std::string_view job_name;
  for (BillableRun run; runs.next(run.run_key, run.user, run.group, run.account, run.project,
                                  run.start_time, job_name);) {
    const Payers::Choice choice = payers.payer_of(run);
    const NameMarks marks = marks_of(run.user, job_name);
    keep.run_with(run.run_key, choice.payer, choice.not_member, marks.user, marks.stem);
  }
  Query(database, fmt::format(R"(
      INSERT OR IGNORE INTO pending_job SELECT cluster_id, {} FROM run WHERE {}
      UNION ALL SELECT cluster_id, job_number FROM event
      UNION ALL SELECT cluster_id, job_number FROM (
        SELECT cluster_id, job_number, user, opened_ms / 1000 AS start_time, closed_ms / 1000 AS end_time
        FROM node_record) WHERE {})",
                              kJobNumberOfRun, runs_with_names(), runs_with_names()))
      .run_with(request.user, request.until);
}

bool can_rename_payer(const Database& database, const std::string& payer,
                      const ErasureRequest& request) {
  return !Query(database, fmt::format(R"(
      SELECT 1 FROM invoices WHERE payer = ?3 AND status = 'closed'
      UNION ALL SELECT 1 FROM invoice_number WHERE payer = ?3
      UNION ALL SELECT 1 FROM day_sum AS s CROSS JOIN json_each(s.run_ids) AS j
        CROSS JOIN (SELECT id, user, start_time, end_time FROM run) AS r ON r.id = j.value
        WHERE s.payer = ?3 AND r.user NOT GLOB '{}*' AND NOT (SELECT {} FROM run WHERE id = r.id)
      UNION ALL SELECT 1 FROM (
        SELECT payer FROM payer_rule UNION ALL SELECT name FROM payer_rule
        UNION ALL SELECT payer FROM unit_grant UNION ALL SELECT payer FROM use_limit
        UNION ALL SELECT payer FROM decision UNION ALL SELECT payer FROM item_month)
        WHERE ?1 IS NULL AND payer = ?3)",
                                      kPseudonymPrefix, kIsToBeErased))
              .with(request.user, request.until, payer)
              .next();
}

void rename_payer(Database& database, const std::string& payer, const std::string& pseudonym) {
  // A payer may have this pseudonym from an earlier erasure. The sums of both are then made anew.
  Query(database,
        "INSERT OR IGNORE INTO pending_prices SELECT day_end / 86400 - 1 FROM day_sum WHERE payer "
        "= ?")
      .run_with(payer);
  for (const auto& [table, column] : columns_where(database, "c.name = 'payer'")) {
    Query(database, fmt::format(R"(UPDATE OR REPLACE "{}" SET payer = ?2 WHERE payer = ?1)", table))
        .run_with(payer, pseudonym);
  }
  Query(database, "UPDATE payer_rule SET name = ?2 WHERE name = ?1 AND kind = 'parent'")
      .run_with(payer, pseudonym);
}

void erase_in_other_tables(Database& database, const ErasureRequest& request,
                           const Erasures& erasures) {
  database.sql().exec(
      "CREATE TEMP TABLE IF NOT EXISTS pseudonym (name TEXT PRIMARY KEY, given TEXT)");
  Query users(
      database,
      "SELECT DISTINCT user FROM invoiced_run WHERE user = ?1 OR ?1 IS NULL AND end_time < ?2");
  users.with(request.user, request.until);
  for (std::string user; users.next(user);)
    Query(database, "INSERT INTO temp.pseudonym VALUES (?, ?)")
        .run_with(user, erasures.pseudonym_of(user));
  Query(database, R"(
      UPDATE invoiced_run SET user = (SELECT given FROM temp.pseudonym WHERE name = user)
      WHERE user = ?1 OR ?1 IS NULL AND end_time < ?2)")
      .run_with(request.user, request.until);
  database.sql().exec("DELETE FROM temp.pseudonym");
  erase_odd_lines(database, request);
  erase_sent_notices(database, request, erasures);
  if (request.user)
    erase_user_in_policy(database, *request.user, erasures.pseudonym_of(*request.user));
}

bool is_erased_line(const Database& database, std::string_view text) {
  return Query(database, "SELECT 1 FROM erased_line WHERE digest = ?").with(digest_of(text)).next();
}

void drop_unused_programs(Database& database) {
  Query(database,
        "DELETE FROM program WHERE id NOT IN (SELECT program_id FROM figure WHERE program_id IS "
        "NOT NULL)")
      .run();
}

bool compact_file(Database& database) {
  database.sql().exec("VACUUM");
  return Query(database, "PRAGMA wal_checkpoint(TRUNCATE)").single<int>() == 0;
}

std::vector<std::string> columns_naming(const Database& database, const std::string& name) {
  std::vector<std::string> found;
  for (const auto& [table, column] :
       columns_where(database, "(c.type IN ('TEXT', '') OR t.name = 'event')")) {
    Query values(database,
                 fmt::format(R"(SELECT "{1}" FROM "{0}" WHERE instr(CAST("{1}" AS TEXT), ?))",
                             table, column));
    values.with(name);
    for (std::string_view text; values.next(text);) {
      if (!has_word(text, name)) continue;
      found.push_back(fmt::format("{}.{}", table, column));
      break;
    }
  }
  return found;
}

std::map<std::string, std::string, std::less<>> names_behind_pseudonyms(const Database& database,
                                                                        const Policy& policy) {
  std::map<std::string, std::string, std::less<>> names;
  const Erasures erasures = read_erasures(database);
  if (erasures.empty()) return names;
  const auto add = [&](const std::string& name) {
    if (!is_pseudonym(name)) names[erasures.pseudonym_of(name)] = name;
  };
  Query query(database,
              "SELECT name FROM payer_rule UNION SELECT payer FROM payer_rule UNION SELECT payer "
              "FROM terms UNION SELECT payer FROM main.item_month");
  for (std::string name; query.next(name);) add(name);
  for (const Rate& rate : policy.rates) {
    for (const RateCharge& charge : rate.charges)
      std::ranges::for_each(charge.formula.texts().value_or(std::set<std::string>()), add);
  }
  return names;
}

}  // namespace jobmeter
