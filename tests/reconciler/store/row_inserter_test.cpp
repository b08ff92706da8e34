#include "reconciler/store/sqlite/row_inserter.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <map>

#include "support/temp_dir.h"

namespace jobmeter {
namespace {

// Names from 1 to `last_name` are in use. Each of the next is one of those, or a new one.
std::vector<std::int64_t> next_names(std::int64_t& last_name) {
  const int percent_repeated = *rc::gen::element(0, 1, 50, 99, 100);
  std::vector<std::int64_t> names(150);
  for (std::int64_t& name : names) {
    const int percent = *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, 100));
    const bool repeats = last_name > 0 && percent < percent_repeated;
    name = repeats ? *rc::gen::inRange<std::int64_t>(1, last_name + 1) : ++last_name;
  }
  return names;
}

TEST(RowInserter, TellsEachRowsIdWhicheverAreLeftOut) {
  const TempDir folder;
  const Database database(folder.path() / "db", Database::Access::kCreate, "UTC");
  database.sql().exec("CREATE TEMP TABLE thing (id INTEGER PRIMARY KEY, name INTEGER UNIQUE)");
  EXPECT_TRUE(rc::check([&] {
    database.sql().exec("DELETE FROM thing");
    RowInserter inserter(database, "thing", "", 2);
    std::map<std::int64_t, std::int64_t> ids_by_name;
    std::int64_t last_name = 0;
    for (int call = 0; call < 3; ++call) {
      const std::vector<std::int64_t> names = next_names(last_name);
      const std::vector<std::int64_t> ids = inserter.insert_with_ids(
          names.size(), [&](Query& query, std::size_t i) { query.also(std::nullopt, names[i]); });
      for (std::size_t i = 0; i < names.size(); ++i) {
        const bool is_new = ids_by_name.emplace(names[i], ids[i]).second;
        RC_ASSERT((ids[i] != 0) == is_new);
      }
    }
    std::map<std::int64_t, std::int64_t> stored;
    Query rows(database, "SELECT name, id FROM thing");
    for (std::int64_t name = 0, id = 0; rows.next(name, id);) stored[name] = id;
    RC_ASSERT(stored == ids_by_name);
  }));
}

}  // namespace
}  // namespace jobmeter
