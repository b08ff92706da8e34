#include "reconciler/store/sqlite/checkpointer.h"

#include <SQLiteCpp/Database.h>
#include <sqlite3.h>

namespace jobmeter {
namespace {

// The -wal file starts over only when a transaction begins with all of it copied.
constexpr int kTransactionsPerWalFile = 16;

// If it fails, a later checkpoint has the more to do, and reports it.
void checkpoint(const std::filesystem::path& path) {
  sqlite3* connection = nullptr;
  if (sqlite3_open_v2(path.c_str(), &connection, SQLITE_OPEN_READWRITE, nullptr) == SQLITE_OK) {
    sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    sqlite3_exec(connection, "PRAGMA wal_checkpoint(PASSIVE)", nullptr, nullptr, nullptr);
  }
  sqlite3_close(connection);
}

}  // namespace

Checkpointer::~Checkpointer() {
  if (checkpoint_.valid()) checkpoint_.wait();
  database_.sql().tryExec(Database::kUsualWalSettings);
}

void Checkpointer::transaction(const std::function<void()>& work) {
  if (sqlite3_get_autocommit(database_.sql().getHandle()) == 0) return work();
  if (transactions_ == 0) {
    // A -wal file that is cut back each time it starts over has to get its room anew.
    database_.sql().exec(
        "PRAGMA wal_autocheckpoint = 0; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = "
        "-1");
  } else {
    const bool starts_over = transactions_ % kTransactionsPerWalFile == 0;
    if (starts_over && checkpoint_.valid()) checkpoint_.wait();
    if (!checkpoint_.valid() ||
        checkpoint_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
      checkpoint_ = std::async(std::launch::async, checkpoint, database_.path());
    if (starts_over) checkpoint_.wait();
  }
  ++transactions_;
  database_.transaction(work);
}

}  // namespace jobmeter
