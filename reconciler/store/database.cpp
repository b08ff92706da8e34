#include "reconciler/store/database.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <system_error>

#include "common/messages.h"
#include "parsers/values.h"
#include "reconciler/model/figures.h"
#include "reconciler/store/sqlite/connection.h"
#include "reconciler/store/sqlite/file_access.h"
#include "reconciler/store/sqlite/query.h"
#include "schema/sql.h"

namespace jobmeter {
namespace {

int latest_schema_version() { return static_cast<int>(migration_scripts().size()); }

// Only ours. A site may have added its own.
void drop_views(SQLite::Database& sql) {
  constexpr std::string_view kStart = "CREATE VIEW ";
  for (std::string_view script : view_scripts()) {
    for (std::size_t at = 0; (at = script.find(kStart)) != script.npos;) {
      script.remove_prefix(at + kStart.size());
      sql.exec(fmt::format("DROP VIEW IF EXISTS {}", script.substr(0, script.find(' '))));
    }
  }
}

}  // namespace

Database::Database(const std::filesystem::path& path, Access access,
                   const std::optional<std::string>& zone)
    : path_(std::filesystem::absolute(path)) {
  const bool may_upgrade = access != Access::kReadAsItIs;
  if (!may_upgrade) access = Access::kRead;
  if (!exists(path_)) {
    if (access != Access::kCreate) {
      throw std::runtime_error(
          fmt::format("there is no database {}; `jobmeter reconcile` makes one", path.string()));
    }
    calendar_.emplace(zone.value_or(Calendar::system_zone_name()));  // Fails before a file is made.
    std::error_code left_to_the_lock;
    std::filesystem::create_directory(path_.parent_path(), left_to_the_lock);
  }
  try {
    connect(access);
    if (checked_version(access) < latest_schema_version() && access == Access::kRead) {
      if (!may_upgrade)
        throw std::runtime_error(
            path.string() + " is of another version of jobmeter; the next reconcile upgrades it");
      connect(Access::kWrite);
    }
    if (lock_) {
      const int version = checked_version(access);  // Another jobmeter may have had the lock first.
      use_wal(*sql_);
      if (version < latest_schema_version()) migrate(version, zone);
    }
    // A name that is read again is stored for a moment, and must not stay in a free page.
    if (lock_ && sql_->execAndGet("SELECT count(*) FROM erasure").getInt() > 0)
      sql_->exec("PRAGMA secure_delete = ON");
    is_snapshot_ = access == Access::kRead;
    if (is_snapshot_) sql_->exec("BEGIN");
    load_calendar();
  } catch (const SQLite::Exception&) {
    rethrow_with_advice();
  }
  if (zone && *zone != calendar_->zone_name()) {
    throw std::runtime_error(
        fmt::format("{} counts days in {}, not in {}. `jobmeter site set --timezone` changes that",
                    path.string(), calendar_->zone_name(), *zone));
  }
}

Database::Database(Database&&) noexcept = default;

bool Database::exists(const std::filesystem::path& path) {
  std::error_code not_a_file;
  return std::filesystem::exists(path) && std::filesystem::file_size(path, not_a_file) != 0;
}

void Database::keep_statements() { statements_ = std::make_shared<StatementCache>(); }

Database Database::shared() const {
  Database other;
  other.path_ = path_;
  other.sql_ = sql_;
  other.statements_ = statements_;
  other.calendar_ = calendar_;
  other.scoped_ = scoped_;
  other.is_snapshot_ = is_snapshot_;
  other.policy_ = policy_;
  return other;
}

Database::~Database() {
  if (lock_) empty_wal(*sql_);
}

void Database::connect(Access access) {
  if (access != Access::kRead) lock_ = std::make_unique<WriterLock>(path_);
  if (access == Access::kCreate && !exists(path_)) make_database_file(path_);
  sql_ = open_connection(path_, access != Access::kRead);
}

void Database::load_calendar() {
  calendar_.emplace(setting(kZoneSetting).value_or("UTC"));
  Query earlier(*this, "SELECT timezone, last_month FROM earlier_zone ORDER BY last_month");
  for (std::string zone, month; earlier.next(zone, month);)
    calendar_->keep_earlier_zone(zone, month);
}

void Database::set_zone(const std::string& zone, const std::string& last_month_kept) {
  if (!last_month_kept.empty()) {
    Query(*this, "INSERT OR IGNORE INTO earlier_zone VALUES (?, ?)")
        .run_with(last_month_kept, calendar_->zone_name());
  }
  set_setting(kZoneSetting, Calendar(zone).zone_name());
  load_calendar();
}

int Database::checked_version(Access access) const {
  const int version = sql_->execAndGet("PRAGMA user_version").getInt();
  const bool ours = sql_->execAndGet("PRAGMA application_id").getInt() == kApplicationId;
  const bool empty = sql_->execAndGet("SELECT count(*) FROM sqlite_master").getInt() == 0;
  if (empty && access == Access::kCreate) return 0;
  if (!ours) throw std::runtime_error(path_.string() + " is not a jobmeter database");
  if (version > latest_schema_version()) {
    throw std::runtime_error(fmt::format(
        "{} was written by a newer jobmeter (schema version {}; this one knows up to {})",
        path_.string(), version, latest_schema_version()));
  }
  return version;
}

void Database::migrate(int from_version, const std::optional<std::string>& zone) {
  if (from_version > 0) {
    const std::string backup = fmt::format("{}.v{}.backup", path_.string(), from_version);
    back_up_to(backup);
    warn(fmt::format("upgrading the database; {} keeps it as it was", backup));
  }
  // So that a table which is renamed to be copied does not take a site's own views along.
  sql_->exec("PRAGMA legacy_alter_table = ON");
  transaction([&] {
    drop_views(*sql_);
    const auto due = migration_scripts().subspan(static_cast<std::size_t>(from_version));
    for (const char* script : due) sql_->exec(script);
    for (const char* script : view_scripts()) sql_->exec(script);
    sql_->exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId,
                           latest_schema_version()));
    if (from_version == 0) {
      set_setting(kZoneSetting, Calendar(zone.value_or(Calendar::system_zone_name())).zone_name());
      set_setting(kReaderSetting, std::to_string(kReaderVersion));
      set_setting(kDerivationSetting, std::to_string(kDerivationVersion));
    }
  });
}

void Database::rethrow_with_advice() const {
  try {
    throw;
  } catch (const SQLite::Exception& error) {
    const int code = error.getErrorCode() & 0xFF;
    const char* advice = "";
    if (code == SQLITE_NOTADB) advice = "; it is not a jobmeter database";
    if (code == SQLITE_FULL || code == SQLITE_IOERR) {
      advice = ". Nothing stored is lost: see that the disk is not full, and run this again";
    }
    throw std::runtime_error(fmt::format("{}: {}{}", path_.string(), error.what(), advice));
  }
}

void Database::transaction(const std::function<void()>& work) {
  if (sqlite3_get_autocommit(sql_->getHandle()) == 0) return work();
  try {
    sql_->exec("BEGIN IMMEDIATE");
    work();
    sql_->exec("COMMIT");
  } catch (...) {
    sql_->tryExec("ROLLBACK");
    rethrow_with_advice();
  }
}

std::optional<std::string> Database::setting(const std::string& name) const {
  return Query(*this, "SELECT value FROM setting WHERE name = ?").with(name).single<std::string>();
}

std::int64_t Database::number_setting(const std::string& name) const {
  return parse_integer(setting(name).value_or("")).value_or(0);
}

void Database::set_setting(const std::string& name, const std::string& value) {
  Query(*this, "INSERT OR REPLACE INTO setting VALUES (?, ?)").with(name, value).run();
}

std::vector<Cluster> Database::clusters() const {
  std::vector<Cluster> all;
  Query query(*this,
              "SELECT id, name, scheduler, trust_log, energy_resource FROM cluster ORDER BY name");
  Query renamed(*this,
                "SELECT old_value FROM setting_change WHERE cluster_id = ? AND name = 'name'");
  while (query.next()) {
    Cluster& cluster = all.emplace_back();
    std::string_view energy;
    query.read(cluster.id, cluster.name, cluster.scheduler, cluster.trust_log, energy);
    cluster.energy_resource = EnergyResource::named(energy);
    renamed.with(cluster.id);
    for (std::string name; renamed.next(name);) cluster.former_names.push_back(name);
  }
  return all;
}

Cluster Database::add_cluster(const std::string& name, const std::string& scheduler) {
  transaction([&] {
    Query(*this, "INSERT INTO cluster (name, scheduler) VALUES (?, ?)").with(name, scheduler).run();
  });
  return {sql_->getLastInsertRowid(), name, scheduler};
}

void Database::back_up_to(const std::filesystem::path& target) const {
  write_backup(*sql_, target);
}

}  // namespace jobmeter
