#pragma once

// The database for one caller of the service. Only some tables are filtered by caller, each by a
// view of the same name. scoped_database.cpp has both lists.
// - Filtered (kScopedTables): runs, running jobs, invoices with their lines, numbers and runs, the
//   items' charges, `day_use` and `day_sum`. A table that is in neither list has rows only for
//   administrators. So others get no file's path.
// - Not filtered (kOpenTables): figures, charges, node records and so on, and the site's settings,
//   rates, rules, grants, limits, prices and decisions. Balances rest on other payers' use and
//   running jobs too, so the functions that they read with go past the views, and say so.
// So a query must reach a run's rows by way of `run`, and code must call sees_all_of() or
// sees_balance_of() before it shows a payer's rules, grants or balance.

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>

#include "reconciler/billing/caller_scope.h"
#include "reconciler/store/database.h"

namespace jobmeter {

struct ReadLimits {
  std::int64_t most_rows = 10'000;  // Runs in one list.
  std::chrono::milliseconds longest{10'000};
};

// The answer would be past a limit on its size.
class TooMuchError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The database is missing, damaged or of another version.
class UnreadableError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Stays open from one caller to the next, for one thread. It never writes, and so never upgrades.
class ServiceConnection {
 public:
  explicit ServiceConnection(std::filesystem::path path);
  ~ServiceConnection();

  // Reads both ends of every table and index, from the file and not from memory. Its cost does not
  // grow with the database. Throws UnreadableError.
  void check();

 private:
  friend class ScopedDatabase;
  struct Open;

  void begin();
  void end();

  std::filesystem::path path_;
  std::unique_ptr<Open> open_;
};

// One unchanging snapshot. A connection has one at a time.
class ScopedDatabase {
 public:
  ScopedDatabase(ServiceConnection& connection, const Caller& caller, ReadLimits limits);
  ScopedDatabase(const ScopedDatabase&) = delete;
  ScopedDatabase& operator=(const ScopedDatabase&) = delete;
  ~ScopedDatabase();

  const Database& database() const;
  const CallerScope& scope() const { return scope_; }
  const ReadLimits& limits() const { return limits_; }

  // Once this is true, queries fail.
  bool is_out_of_time() const { return std::chrono::steady_clock::now() > deadline_; }

 private:
  ServiceConnection& connection_;
  CallerScope scope_;
  ReadLimits limits_;
  std::chrono::steady_clock::time_point deadline_;
};

// These three are always true unless `database` belongs to a ScopedDatabase.
bool sees_everything(const Database& database);
bool sees_all_of(const Database& database, std::string_view payer);
bool sees_balance_of(const Database& database, std::string_view payer);
// Throws TooMuchError if `rows` is more than `times` * ReadLimits::most_rows.
void check_row_count(const Database& database, std::size_t rows, int times = 1);

}  // namespace jobmeter
