#include "reconciler/store/covered_runs.h"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "reconciler/figures/matching.h"
#include "reconciler/store/query.h"

namespace jobmeter {
namespace {

std::vector<std::string> gap_names(const std::string& joined) {
  std::vector<std::string> names;
  if (!joined.empty()) boost::split(names, joined, boost::is_any_of(","));
  return names;
}

}  // namespace

CoverageTable load_coverage(const Database& database, Period period,
                            const std::optional<std::string>& cluster) {
  Query runs(database, R"(
      SELECT r.id, c.name, r.end_date, r.hosts, r.exit_status
      FROM run AS r JOIN cluster AS c ON c.id = r.cluster_id
      WHERE r.end_time >= ? AND r.end_time < ? AND c.name = ifnull(?, c.name))");
  Query records(database,
                "SELECT host, gaps, energy_gaps, closed_by FROM node_record WHERE run_id = ?");
  runs.with(period.begin, period.end, cluster);
  CoverageTable table;
  CoveredRun run;
  std::int64_t run_id = 0;
  while (runs.next(run_id, run.cluster, run.day, run.hosts, run.exit_status)) {
    run.records.clear();
    records.with(run_id);
    NodeRecord record;
    std::string gaps;
    std::string energy_gaps;
    while (records.next(record.host, gaps, energy_gaps, record.closed_by)) {
      run.records.push_back({record.host, gap_names(gaps), gap_names(energy_gaps)});
      if (gaps.empty() && is_running_total(record)) run.records.back().gaps = {"never_closed"};
    }
    count_run(table, run);
  }
  return table;
}

}  // namespace jobmeter
