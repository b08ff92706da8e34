#include "reconciler/store/sqlite/statement_cache.h"

namespace jobmeter {

sqlite3_stmt* StatementCache::take(const std::string& sql) {
  const auto found = idle_.extract(sql);
  return found ? found.mapped() : nullptr;
}

void StatementCache::put_back(sqlite3_stmt* statement) {
  constexpr std::size_t kMostStatements = 64;
  if (idle_.size() == kMostStatements) clear();
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
  idle_.emplace(sqlite3_sql(statement), statement);
}

void StatementCache::clear() {
  for (const auto& [sql, statement] : idle_) sqlite3_finalize(statement);
  idle_.clear();
}

}  // namespace jobmeter
