#include "reconciler/store/database.h"

#include <gtest/gtest.h>

#include "reconciler/store/policy.h"
#include "reconciler/store/sqlite/query.h"
#include "support/temp_dir.h"

namespace jobmeter {
namespace {

// What SQLite keeps to undo such a statement moves from memory to a file at some size.
TEST(Database, OneStatementMayChangeAnyNumberOfPages) {
  const TempDir folder;
  Database database(folder.path() / "db", Database::Access::kCreate, "UTC");
  database.sql().exec(R"(
      CREATE TABLE thing (id INTEGER PRIMARY KEY, changes INTEGER NOT NULL, filling BLOB);
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 512)
      INSERT INTO thing SELECT i, 0, zeroblob(12000) FROM n)");
  std::int64_t changes = 0;
  for (std::int64_t pages = 1; pages <= 512; pages *= 2) {
    database.transaction([&] {
      changes +=
          Query(database, "UPDATE thing SET changes = changes + 1 WHERE id <= ?").run_with(pages);
    });
  }
  EXPECT_EQ(changes, 1023);
  EXPECT_EQ(Query(database, "SELECT sum(changes) FROM thing").single<std::int64_t>(), changes);
}

TEST(Database, KeepsThePolicyOnlyForAReader) {
  const TempDir folder;
  {
    const Database writer(folder.path() / "db", Database::Access::kCreate, "UTC");
    EXPECT_THROW(policy_of(writer), std::logic_error);
  }
  const Database reader(folder.path() / "db", Database::Access::kRead);
  const Policy* const first = &policy_of(reader);
  EXPECT_EQ(&policy_of(reader.shared()), first);
}

}  // namespace
}  // namespace jobmeter
