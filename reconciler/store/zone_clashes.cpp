#include "reconciler/store/zone_clashes.h"

#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

void note_zone_clash(Database& database, std::int64_t source_id, std::int64_t other_id) {
  Query(database, "INSERT OR IGNORE INTO zone_clash VALUES (?1, ?2), (?2, ?1)")
      .run_with(source_id, other_id);
}

std::vector<ZoneClash> zone_clashes(const Database& database, Period ended) {
  std::vector<ZoneClash> clashes;
  if (!Query(database, "SELECT 1 FROM zone_clash").next()) return clashes;
  Query query(database, R"(
      SELECT (SELECT path FROM source WHERE id = r.source_id),
             (SELECT min(path) FROM zone_clash AS z JOIN source ON id = other_id
              WHERE z.source_id = r.source_id),
             count(*)
      FROM run AS r
      WHERE end_time >= ? AND end_time < ? AND provenance = ?
        AND source_id IN (SELECT source_id FROM zone_clash)
      GROUP BY source_id ORDER BY 1)");
  query.with(ended.begin, ended.end, static_cast<int>(Provenance::kFileInLocalTime));
  for (ZoneClash clash; query.next(clash.path, clash.other_path, clash.run_count);)
    clashes.push_back(clash);
  return clashes;
}

}  // namespace jobmeter
