#include "reconciler/store/covered_runs.h"

#include <fmt/format.h>

#include "reconciler/store/node_records.h"

namespace jobmeter {

void for_each_covered_run(const Database& database, Period period,
                          const std::optional<std::string>& cluster,
                          const std::function<void(const CoveredRun&)>& visit) {
  Query runs(database, R"(
      SELECT r.id, c.name, f.end_date, r.hosts, r.launch_failed
      FROM run AS r JOIN figure AS f ON f.run_id = r.id JOIN cluster AS c ON c.id = r.cluster_id
      WHERE r.end_time >= ? AND r.end_time < ? AND c.name = ifnull(?, c.name))");
  Query records(database,
                fmt::format("SELECT host, closed_by, gaps, energy_gaps FROM {}", kRecordsOfRun));
  runs.with(period.begin, period.end, cluster);
  CoveredRun run;
  for (std::int64_t id = 0; runs.next(id, run.cluster, run.day, run.hosts, run.launch_failed);) {
    run.records.clear();
    for (records.with(id); records.next();) {
      NodeRecord& record = run.records.emplace_back();
      records.read(record.host, record.closed_by);
      read_field(records, record.gaps);
      read_field(records, record.hardware.energy_gaps);
    }
    visit(run);
  }
}

}  // namespace jobmeter
