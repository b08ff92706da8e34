#include "reconciler/store/row_inserter.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "support/temp_dir.h"

namespace jobmeter {
namespace {

TEST(RowInserter, TellsEachRowsIdWhicheverAreLeftOut) {
  const TempDir folder;
  const Database database(folder.path() / "db", Database::Access::kCreate, "UTC");
  database.sql().exec("CREATE TEMP TABLE thing (id INTEGER PRIMARY KEY, name INTEGER UNIQUE)");
  RowInserter inserter(database, "thing", "", 2);
  std::mt19937 random(1);
  std::map<std::int64_t, std::int64_t> ids_by_name;
  std::int64_t last_name = 0;
  for (const unsigned percent_repeated : {0U, 1U, 100U, 50U, 3U, 99U, 0U}) {
    std::vector<std::int64_t> names(150);
    for (std::int64_t& name : names) {
      const bool repeats = random() % 100 < percent_repeated;
      name = repeats ? 1 + static_cast<std::int64_t>(random()) % last_name : ++last_name;
    }
    const std::vector<std::int64_t> ids = inserter.insert_with_ids(
        names.size(), [&](Query& query, std::size_t i) { query.also(std::nullopt, names[i]); });
    for (std::size_t i = 0; i < names.size(); ++i)
      EXPECT_EQ(ids[i] != 0, ids_by_name.emplace(names[i], ids[i]).second) << names[i];
  }
  std::map<std::int64_t, std::int64_t> stored;
  Query rows(database, "SELECT name, id FROM thing");
  for (std::int64_t name = 0, id = 0; rows.next(name, id);) stored[name] = id;
  EXPECT_EQ(stored, ids_by_name);
}

}  // namespace
}  // namespace jobmeter
