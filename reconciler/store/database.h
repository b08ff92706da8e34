#pragma once

// An open, up-to-date jobmeter database. All SQL lives in this folder.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/model/calendar.h"
#include "reconciler/model/cluster.h"

namespace SQLite {
class Database;
}

namespace jobmeter {

class ScopedDatabase;
class StatementCache;
class WriterLock;
struct Policy;

// Set when a month is closed: runs that ended before this time keep the estimate that they have.
inline constexpr const char* kEstimatesFrozenBefore = "estimates_frozen_before";

inline constexpr const char* kZoneSetting = "timezone";

// When the last reconcile that came to its end began.
inline constexpr const char* kReconciledSetting = "reconciled_at";
// When the first of the latest reconciles began, if they all ended with an error. Else 0.
inline constexpr const char* kFailingSinceSetting = "failing_since";
// The versions of the reader and of the derivation that made the contents.
inline constexpr const char* kReaderSetting = "reader_version";
inline constexpr const char* kDerivationSetting = "derivation_version";
// 1 from the time that an upgrade changes either version until the runs have been priced again.
inline constexpr const char* kUpgradeSetting = "upgrading";

class Database {
 public:
  static constexpr const char* kUsualWalSettings =
      "PRAGMA wal_autocheckpoint = 1000; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = "
      "67108864";

  enum class Access {
    kRead,        // One unchanging snapshot; needs no write permission.
    kReadAsItIs,  // The same, but it throws where it would have to upgrade.
    kWrite,       // Waits until no other jobmeter is writing.
    kCreate,      // The same, and the file need not exist.
  };

  // `zone` is for a new database (default: the system's). An existing one must agree with it.
  Database(const std::filesystem::path& path, Access access,
           const std::optional<std::string>& zone = std::nullopt);
  Database(Database&&) noexcept;
  ~Database();

  // An empty file is no database. The package makes an empty file to set the owner and mode.
  static bool exists(const std::filesystem::path& path);

  // A second handle on a reader's snapshot.
  Database shared() const;

  // Null unless this is the service's connection, in the middle of a request.
  const ScopedDatabase* scoped() const { return scoped_; }
  void set_scoped(const ScopedDatabase* scoped) { scoped_ = scoped; }
  // Null unless keep_statements() was called.
  StatementCache* statement_cache() const { return statements_.get(); }
  void keep_statements();

  const std::filesystem::path& path() const { return path_; }
  const Calendar& calendar() const { return *calendar_; }
  SQLite::Database& sql() const { return *sql_; }

  // All of `work` or none. Inside another transaction it becomes part of that one.
  void transaction(const std::function<void()>& work);

  std::optional<std::string> setting(const std::string& name) const;
  std::int64_t number_setting(const std::string& name) const;  // 0 if it is not set.
  void set_setting(const std::string& name, const std::string& value);

  // Months up to `last_month_kept`, if that is not empty, stay in the zone that they have.
  void set_zone(const std::string& zone, const std::string& last_month_kept);

  std::vector<Cluster> clusters() const;
  Cluster add_cluster(const std::string& name, const std::string& scheduler);

  // A consistent copy, in one file, which appears whole or not at all. Its mode gives "others" no
  // access.
  void back_up_to(const std::filesystem::path& target) const;

 private:
  friend const Policy& policy_of(const Database& database);

  Database() = default;

  void connect(Access access);
  void load_calendar();
  int checked_version(Access access) const;
  void migrate(int from_version, const std::optional<std::string>& zone);
  [[noreturn]] void rethrow_with_advice() const;

  std::filesystem::path path_;
  std::unique_ptr<WriterLock> lock_;
  std::shared_ptr<SQLite::Database> sql_;
  std::shared_ptr<StatementCache> statements_;
  std::optional<Calendar> calendar_;
  const ScopedDatabase* scoped_ = nullptr;
  bool is_snapshot_ = false;
  mutable std::shared_ptr<const Policy> policy_;
};

}  // namespace jobmeter
