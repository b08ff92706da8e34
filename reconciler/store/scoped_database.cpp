#include "reconciler/store/scoped_database.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "reconciler/store/policy.h"
#include "reconciler/store/runs_by_day.h"
#include "reconciler/store/sqlite/query.h"
#include "schema/sql.h"

namespace jobmeter {
namespace {

// The rows that a caller sees. A table that is in neither list has rows only for administrators.
constexpr std::array<std::pair<std::string_view, std::string_view>, 11> kScopedTables = {
    {{"run", R"(sees_everything() OR t.user = caller() OR is_manager() AND sees_all_of((
         SELECT payer FROM main.charge JOIN main.terms ON terms.id = terms_id WHERE run_id = t.id)))"},
     {"running_run", R"(t.rowid IN (
         SELECT job FROM running_payer
         WHERE sees_everything() OR user = caller() OR is_manager() AND sees_all_of(payer)))"},
     {"day_sum", "CASE WHEN user = caller() THEN 1 ELSE sees_all_of(payer) END"},
     {"invoice", "sees_all_of(payer)"},
     {"invoice_line", "sees_all_of(payer)"},
     {"invoice_grant", "sees_all_of(payer)"},
     {"invoice_number", "sees_all_of(payer)"},
     {"invoiced_run", "sees_all_of((SELECT payer FROM main.terms WHERE id = terms_id))"},
     {"item_charge", "sees_all_of(payer)"},
     {"item_month", "sees_all_of(payer)"},
     {"day_use", "sees_balance_of(payer)"}}};

constexpr std::array kOpenTables = {
    // Queries come to these only by way of a run.
    "figure", "charge", "terms", "request", "run_record", "node_record", "run_threads",
    "running_threads", "program", "erased_run",
    // The site's own, and its policy, which pricing a single run takes in full.
    "setting", "setting_change", "cluster", "earlier_zone", "calendar_day", "summed_day",
    "list_price", "rate", "rate_formula", "payer_rule", "unit_grant", "grant_entry", "use_limit",
    "unit_price", "decision", "decided_run", "node_size", "carbon_step", "queue_threads",
    "export_cursor", "enforcement", "decided_item", "billed_with", "reservation", "outage",
    "listed_host", "application_rule",
    // To tell that a reconcile is under way.
    "pending_job", "pending_day", "pending_estimates", "pending_prices", "pending_item"};

// A running job has no charge yet that would name its payer.
void note_payers_of_running_jobs(const Database& database) {
  const Payers& payers = policy_of(database).payers;
  database.sql().exec("CREATE TEMP TABLE running_payer (job INTEGER, user TEXT, payer TEXT)");
  Query insert(database, "INSERT INTO running_payer VALUES (?, ?, ?)");
  Query jobs(database,
             "SELECT rowid, user, group_name, account, project, start_time FROM running_run");
  for (BillableRun job;
       jobs.next(job.id, job.user, job.group, job.account, job.project, job.start_time);)
    insert.run_with(job.id, job.user, payers.payer_of(job).payer);
  database.sql().exec("CREATE INDEX temp.running_by_payer ON running_payer (payer)");
}

// A name without a schema is looked for among the temporary ones first.
void hide_tables_behind_views(const Database& database) {
  std::string script;
  Query tables(database,
               "SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB '[a-z]*' AND "
               "name NOT GLOB 'sqlite_*' AND name NOT GLOB '*[^a-z0-9_]*'");
  for (std::string table; tables.next(table);) {
    if (std::ranges::count(kOpenTables, table) > 0) continue;
    std::string_view condition = "sees_everything()";
    for (const auto& [name, rows] : kScopedTables) {
      if (name == table) condition = rows;
    }
    script += fmt::format("CREATE TEMP VIEW \"{0}\" AS SELECT * FROM main.\"{0}\" AS t WHERE {1};",
                          table, condition);
  }
  // The stored views are tied to the real tables.
  constexpr std::string_view kStart = "CREATE VIEW ";
  for (std::string views : view_scripts()) {
    for (std::size_t at = 0; (at = views.find(kStart, at)) != std::string::npos;)
      views.replace(at, kStart.size(), "CREATE TEMP VIEW ");
    script += views;
  }
  database.sql().exec(script);
}

std::vector<std::string> queries_for_ends_of_tables(const Database& database) {
  std::vector<std::string> probes;
  probes.reserve(kOpenTables.size() + kScopedTables.size());
  // These must be there, whatever the file says that it has.
  for (const char* table : kOpenTables)
    probes.push_back(fmt::format("SELECT 1 FROM main.{} LIMIT 0", table));
  for (const auto& [table, rows] : kScopedTables)
    probes.push_back(fmt::format("SELECT 1 FROM main.{} LIMIT 0", table));
  Query orders(database, R"(
      WITH tables AS (SELECT name, sql FROM main.sqlite_master WHERE type = 'table' AND rootpage > 0)
      SELECT printf('SELECT * FROM main."%w" ORDER BY _rowid_', name) FROM tables
      WHERE sql NOT LIKE '%WITHOUT%ROWID%'
      UNION ALL
      SELECT printf('SELECT 1 FROM main."%w" INDEXED BY "%w" ORDER BY "%w" COLLATE "%w"',
                    t.name, i.name, c.name, c.coll)
      FROM tables AS t, pragma_index_list(t.name, 'main') AS i, pragma_index_xinfo(i.name, 'main') AS c
      WHERE NOT i.partial AND c.seqno = 0 AND c.name IS NOT NULL)");
  for (std::string ordered; orders.next(ordered);) {
    for (const char* end : {" LIMIT 1", " DESC LIMIT 1"}) probes.push_back(ordered + end);
  }
  return probes;
}

std::string_view text_in(sqlite3_value* value) {
  const auto* const bytes = static_cast<const char*>(sqlite3_value_blob(value));
  return {bytes, static_cast<std::size_t>(sqlite3_value_bytes(value))};
}

void give(sqlite3_context* context, bool truth) { sqlite3_result_int(context, truth ? 1 : 0); }

void give(sqlite3_context* context, std::string_view text) {
  sqlite3_result_text64(context, text.empty() ? "" : text.data(), text.size(), SQLITE_TRANSIENT,
                        SQLITE_UTF8);
}

// It is constant while a statement runs, so SQLite may call it once and seek with its result.
template <typename Function>
void define_function(Database& database, const char* name, int count, Function /*stateless*/) {
  database.sql().createFunction(
      name, count, true, &database, [](sqlite3_context* context, int, sqlite3_value** values) {
        const auto& connection = *static_cast<const Database*>(sqlite3_user_data(context));
        if (connection.scoped() == nullptr)
          return sqlite3_result_error(context, "a query of the service has no scope", -1);
        give(context, Function()(connection.scoped()->scope(), values));
      });
}

void define_scope_functions(Database& database) {
  using Values = sqlite3_value**;
  define_function(database, "caller", 0,
                  [](const CallerScope& scope, Values) { return std::string_view(scope.user); });
  define_function(database, "sees_everything", 0,
                  [](const CallerScope& scope, Values) { return scope.is_administrator; });
  define_function(database, "is_manager", 0,
                  [](const CallerScope& scope, Values) { return !scope.managed_payers.empty(); });
  define_function(database, "sees_all_of", 1, [](const CallerScope& scope, Values values) {
    return scope.sees_all_of(text_in(values[0]));
  });
  define_function(database, "sees_balance_of", 1, [](const CallerScope& scope, Values values) {
    return scope.sees_balance_of(text_in(values[0]));
  });
}

}  // namespace

struct DatabaseFileState {
  ino_t inode = 0;
  std::int64_t changed_ns = 0;
  bool has_journal = false;  // Its -wal file is not empty.

  bool operator==(const DatabaseFileState&) const = default;
};

namespace {

DatabaseFileState state_of(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::string real = std::filesystem::canonical(path, ignored);
  struct stat file {};
  struct stat journal {};
  stat((real + "-wal").c_str(), &journal);
  stat(real.c_str(), &file);
  return {file.st_ino, file.st_ctim.tv_sec * 1'000'000'000 + file.st_ctim.tv_nsec,
          journal.st_size > 0};
}

}  // namespace

struct ServiceConnection::Open {
  explicit Open(const std::filesystem::path& path)
      : file(state_of(path)), database(path, Database::Access::kReadAsItIs) {
    constexpr int kStepsBetweenLooks = 1000;
    data_version = current_data_version();
    note_payers_of_running_jobs(database);
    define_scope_functions(database);
    hide_tables_behind_views(database);
    database.keep_statements();
    database.sql().exec("PRAGMA cache_size = -4096");
    sqlite3_progress_handler(
        database.sql().getHandle(), kStepsBetweenLooks,
        [](void* connection) {
          const ScopedDatabase* scoped = static_cast<const Database*>(connection)->scoped();
          return scoped != nullptr && scoped->is_out_of_time() ? 1 : 0;
        },
        &database);
  }

  std::int64_t current_data_version() const {
    return Query(database, "PRAGMA data_version").single<std::int64_t>().value_or(0);
  }

  // Begins a snapshot, and tells whether it is the one that the policy was read from. To a reader
  // that may not write the -shm file, SQLite reports a change whenever no writer has it open.
  bool begin_unchanged(const std::filesystem::path& path) const {
    database.sql().exec("BEGIN");
    const bool same_version = current_data_version() == data_version;
    const DatabaseFileState now = state_of(path);
    return now.inode == file.inode && (same_version || (now == file && !now.has_journal));
  }

  DatabaseFileState file;
  Database database;
  std::int64_t data_version = 0;
  std::vector<std::string> probes;
};

ServiceConnection::ServiceConnection(std::filesystem::path path) : path_(std::move(path)) {}
ServiceConnection::~ServiceConnection() = default;

void ServiceConnection::begin() {
  try {
    if (open_ && open_->begin_unchanged(path_)) return;
    open_.reset();
    open_ = std::make_unique<Open>(path_);
  } catch (const std::exception& error) {
    open_.reset();
    throw UnreadableError(error.what());
  }
}

void ServiceConnection::end() {
  open_->database.set_scoped(nullptr);
  // Not a rollback, which would take the views along.
  if (open_->database.sql().tryExec("COMMIT") != SQLITE_OK) open_.reset();
}

void ServiceConnection::check() {
  if (open_) sqlite3_db_release_memory(open_->database.sql().getHandle());
  begin();
  try {
    if (open_->probes.empty()) open_->probes = queries_for_ends_of_tables(open_->database);
    for (const std::string& probe : open_->probes) Query(open_->database, probe).next();
  } catch (const std::exception& error) {
    open_.reset();
    throw UnreadableError(fmt::format("{}: {}", path_.string(), error.what()));
  }
  end();
}

ScopedDatabase::ScopedDatabase(ServiceConnection& connection, const Caller& caller,
                               ReadLimits limits)
    : connection_(connection), limits_(limits) {
  connection_.begin();
  try {
    scope_ = scope_of(caller, policy_of(database()).payers,
                      payers_billed_for(database(), caller.user), std::time(nullptr));
  } catch (...) {
    connection_.end();
    throw;
  }
  deadline_ = std::chrono::steady_clock::now() + limits.longest;
  connection_.open_->database.set_scoped(this);
}

ScopedDatabase::~ScopedDatabase() { connection_.end(); }

const Database& ScopedDatabase::database() const { return connection_.open_->database; }

bool sees_everything(const Database& database) {
  return database.scoped() == nullptr || database.scoped()->scope().is_administrator;
}

bool sees_all_of(const Database& database, std::string_view payer) {
  return database.scoped() == nullptr || database.scoped()->scope().sees_all_of(payer);
}

bool sees_balance_of(const Database& database, std::string_view payer) {
  return database.scoped() == nullptr || database.scoped()->scope().sees_balance_of(payer);
}

void check_row_count(const Database& database, std::size_t rows, int times) {
  if (database.scoped() == nullptr) return;
  const std::int64_t most = database.scoped()->limits().most_rows * times;
  if (static_cast<std::int64_t>(rows) <= most) return;
  throw TooMuchError(
      fmt::format("that is over {} runs, the most in one answer; ask for fewer", most));
}

}  // namespace jobmeter
