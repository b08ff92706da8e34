#include "reconciler/store/sqlite/connection.h"

#include <SQLiteCpp/Backup.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include <cstring>

#include "reconciler/store/database.h"
#include "reconciler/store/sqlite/file_access.h"

namespace jobmeter {

std::shared_ptr<SQLite::Database> open_connection(const std::filesystem::path& path, bool writes) {
  constexpr int kBusyTimeoutMs = 60'000;
  // These have effect only before the first connection. SQLite advises the first wherever nobody
  // asks how much memory it uses.
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  // A statement's undo journal otherwise moves to a file at four pages, and stays there for the
  // rest of the transaction. SQLite moves it with one write, and takes a write of 128 KiB or more
  // for a full disk.
  constexpr int kUndoBytesInMemory = 127 << 10;
  sqlite3_config(SQLITE_CONFIG_STMTJRNL_SPILL, kUndoBytesInMemory);
  // An absolute path is never one of SQLite's special names, such as ":memory:".
  auto sql = std::make_shared<SQLite::Database>(
      std::filesystem::absolute(path).string(),
      (writes ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY) | SQLITE_OPEN_NOMUTEX,
      kBusyTimeoutMs);
  if (writes) make_side_files(path);
  // A reader without write access cannot make the -wal and -shm files, so they stay.
  int keep = 1;
  sqlite3_file_control(sql->getHandle(), "main", SQLITE_FCNTL_PERSIST_WAL, &keep);
  // The checkpoint that SQLite makes on closing locks readers out. That of empty_wal() does not.
  sqlite3_db_config(sql->getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  // The page size is for a new file, and comes first because the cache is counted in pages.
  sql->exec("PRAGMA page_size = 16384; PRAGMA cache_size = -32768");
  if (writes) sql->exec(Database::kUsualWalSettings);
  return sql;
}

void use_wal(SQLite::Database& sql) { sql.exec("PRAGMA journal_mode = WAL"); }

void empty_wal(SQLite::Database& sql) {
  sqlite3_busy_timeout(sql.getHandle(), 0);
  sql.tryExec("PRAGMA wal_checkpoint(TRUNCATE)");
}

void copy_pages(SQLite::Database& from, SQLite::Database& to) {
  if (SQLite::Backup(to, from).executeStep() != SQLITE_DONE)
    throw std::runtime_error("the database is busy");
}

void write_backup(SQLite::Database& sql, const std::filesystem::path& target) {
  const std::string partial =
      fmt::format("{}.{}.partial", std::filesystem::absolute(target).string(), getpid());
  std::error_code ignored;
  std::filesystem::remove(partial, ignored);
  const Descriptor file = make_private_file(partial);
  try {
    if (!file) throw std::runtime_error(std::strerror(errno));
    SQLite::Database copy(partial, SQLITE_OPEN_READWRITE);
    copy_pages(sql, copy);
    // In WAL mode it could not be read where nothing may be written.
    copy.exec("PRAGMA journal_mode = DELETE");
  } catch (const std::exception& error) {
    std::filesystem::remove(partial, ignored);
    throw std::runtime_error(fmt::format("cannot write {}: {}", target.string(), error.what()));
  }
  copy_access(file, sql.getFilename(), S_IRWXU | S_IRWXG);
  rename_durably(file, partial, target);
}

}  // namespace jobmeter
