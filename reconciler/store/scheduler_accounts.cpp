#include "reconciler/store/scheduler_accounts.h"

#include <SQLiteCpp/Statement.h>

#include "reconciler/store/sqlite/connection.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

std::map<std::string, std::vector<AccountFact>> synced_entries(const Database& database) {
  Query query(database, "SELECT cluster, kind, name, account FROM synced_entry ORDER BY id");
  std::map<std::string, std::vector<AccountFact>> entries;
  AccountFact one;
  for (std::string cluster; query.next(cluster, one.kind, one.name, one.account);)
    entries[cluster].push_back(one);
  return entries;
}

void save_synced_entries(Database& database, const AccountList& list) {
  if (synced_entries(database)[list.cluster] == list.entries) return;
  Query(database, "DELETE FROM synced_entry WHERE cluster = ?").run_with(list.cluster);
  Query insert(database, "INSERT INTO synced_entry VALUES (NULL, ?, ?, ?, ?)");
  for (const AccountFact& one : list.entries)
    insert.run_with(list.cluster, one.kind, one.name, one.account);
}

OwnSettings own_settings(const Database& database, const std::string& cluster) {
  Query query(database, R"(
      SELECT account, user, partition_name, job_id, name, original, previous, written, imported
      FROM own_setting WHERE cluster = ?)");
  query.with(cluster);
  OwnSettings settings;
  SettingName key;
  auto& [account, user, partition] = key.association;
  while (query.next(account, user, partition, key.job_id, key.name)) {
    OwnSetting& setting = settings[key];
    query.read(setting.original, setting.previous, setting.written, setting.imported);
  }
  return settings;
}

void save_own_setting(Database& database, const std::string& cluster, const SettingName& name,
                      const std::optional<OwnSetting>& setting) {
  Query query(database, setting ? "REPLACE INTO own_setting VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
                                : R"(DELETE FROM own_setting
      WHERE (cluster, account, user, partition_name, job_id, name) = (?, ?, ?, ?, ?, ?))");
  const auto& [account, user, partition] = name.association;
  query.with(cluster, account, user, partition, name.job_id, name.name);
  if (setting)
    query.also(setting->original, setting->previous, setting->written, setting->imported);
  query.run();
}

void take_over_own_settings(Database& database, const std::filesystem::path& present) {
  const auto source = open_connection(present, false);
  if (!source->tableExists("own_setting")) return;
  SQLite::Statement rows(*source, "SELECT * FROM own_setting");
  if (!rows.executeStep()) return;  // It may have been made after the real one was lost.
  database.transaction([&] {
    database.sql().exec("DELETE FROM own_setting");
    const int columns = rows.getColumnCount();
    Query insert(database, "INSERT INTO own_setting VALUES " +
                               rows_of_parameters(1, static_cast<std::size_t>(columns)));
    do {
      insert.with();
      for (int i = 0; i < columns; ++i) insert.also(rows.getColumn(i).getString());
      insert.run();
    } while (rows.executeStep());
  });
}

std::vector<Enforcement> enforcements_of(const Database& database, const std::string& payer,
                                         const std::string& unit, std::int64_t limit_id) {
  Query query(database, R"(
      SELECT cluster, waits_as, sentence, waiting_jobs, time FROM enforcement
      WHERE payer = ? AND unit = ? AND limit_id = ? ORDER BY cluster)");
  query.with(payer, unit, limit_id);
  std::vector<Enforcement> found;
  for (Enforcement one{payer, unit, limit_id};
       query.next(one.cluster, one.waits_as, one.sentence, one.waiting_jobs, one.time);)
    found.push_back(one);
  return found;
}

void save_enforcements(Database& database, const std::string& cluster,
                       const std::vector<Enforcement>& enforcements) {
  Query(database, "DELETE FROM enforcement WHERE cluster = ?").run_with(cluster);
  Query insert(database, "INSERT OR IGNORE INTO enforcement VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
  for (const Enforcement& one : enforcements) {
    insert.run_with(one.payer, one.unit, one.limit_id, cluster, one.waits_as, one.sentence,
                    one.waiting_jobs, one.time);
  }
}

WhenSpent when_spent_on(const Database& database, const Cluster& cluster) {
  Query query(database, "SELECT when_spent FROM cluster WHERE id = ?");
  return WhenSpent::named(query.with(cluster.id).single<std::string>().value_or(""))
      .value_or(WhenSpent());
}

void save_when_spent(Database& database, const Cluster& cluster, const WhenSpent& when_spent) {
  Query(database, "UPDATE cluster SET when_spent = ? WHERE id = ?")
      .run_with(when_spent.text(), cluster.id);
}

}  // namespace jobmeter
