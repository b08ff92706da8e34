#pragma once

// The database as one caller of the service may see it. Its tables are hidden behind views of the
// same names that hold only that caller's rows, so no query in this folder can get at more.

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

  // From then on, queries fail.
  bool is_out_of_time() const { return std::chrono::steady_clock::now() > deadline_; }

  // For a submit check, which must know a balance that it does not show.
  void add_balance_of(const std::string& payer) { scope_.own_payers.insert(payer); }

 private:
  ServiceConnection& connection_;
  CallerScope scope_;
  ReadLimits limits_;
  std::chrono::steady_clock::time_point deadline_;
};

// These let everything pass unless `database` is a ScopedDatabase's.
bool sees_everything(const Database& database);
bool sees_all_of(const Database& database, std::string_view payer);
bool sees_balance_of(const Database& database, std::string_view payer);
// Throws TooMuchError past so many `times` the limit.
void check_row_count(const Database& database, std::size_t rows, int times = 1);

}  // namespace jobmeter
