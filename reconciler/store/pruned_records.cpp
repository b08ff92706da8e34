#include "reconciler/store/pruned_records.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/model/record_details.h"
#include "reconciler/model/work_sizes.h"
#include "reconciler/store/fact_places.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {
namespace {

std::string is_to_be_pruned() {
  return fmt::format("closed_ms < ? * 1000 AND coalesce({}) IS NOT NULL",
                     fmt::join(kDetailFields, ", "));
}

}  // namespace

std::int64_t count_records_to_prune(const Database& database, std::int64_t time) {
  Query count(database, "SELECT count(*) FROM node_record WHERE " + is_to_be_pruned());
  return count.with(time).single<std::int64_t>().value_or(0);
}

std::int64_t prune_records(Database& database, std::int64_t time) {
  const auto at_once = static_cast<std::int64_t>(work_sizes().rows_per_light_transaction);
  database.set_setting(
      kPrunedBeforeSetting,
      std::to_string(std::max(time, database.number_setting(kPrunedBeforeSetting))));
  // Rows that shrink in place free no page, so they are taken out and put back.
  database.sql().exec("CREATE TEMP TABLE pruned AS SELECT * FROM node_record WHERE 0");
  Query take(database,
             "INSERT INTO pruned SELECT * FROM node_record WHERE id > ? AND id <= ? AND " +
                 is_to_be_pruned());
  const std::string put_back = fmt::format(R"(
      UPDATE pruned SET {} = NULL;
      DELETE FROM node_record WHERE id IN (SELECT id FROM pruned);
      INSERT INTO node_record SELECT * FROM pruned;
      DELETE FROM pruned)",
                                           fmt::join(kDetailFields, " = NULL, "));
  const std::int64_t last_id = last_fact_id(database, FactKind::kNodeRecord);
  std::int64_t count = 0;
  for (std::int64_t id = 0; id < last_id; id += at_once) {
    database.transaction([&] {
      count += take.run_with(id, id + at_once, time);
      database.sql().exec(put_back);
    });
  }
  return count;
}

}  // namespace jobmeter
