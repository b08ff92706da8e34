#include "reconciler/store/schema_version.h"

#include <SQLiteCpp/Database.h>

#include "schema/sql.h"

namespace jobmeter {

bool has_current_schema(const std::filesystem::path& path) {
  SQLite::Database sql(std::filesystem::absolute(path).string(), SQLite::OPEN_READONLY);
  return sql.execAndGet("PRAGMA user_version").getInt() == std::ssize(migration_scripts());
}

}  // namespace jobmeter
