#include "reconciler/store/billable_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "reconciler/model/names.h"
#include "reconciler/model/run.h"
#include "reconciler/store/query.h"

namespace jobmeter {
namespace {

// This reads the tables, and picks figures as the view `runs` does, as the view has no run id.
class BillableReader {
 public:
  BillableReader(const Database& database, std::string_view more_columns,
                 std::string_view condition)
      : runs_(database, fmt::format(R"(
            SELECT r.id, r.cluster_id, r.run_key, r.user, r.group_name, r.account, r.project,
                   r.queue, r.hosts, r.start_time, r.end_time, r.ended_by = 'E',
                   r.flags | ifnull(m.flags, 0), r.exclusive, r.core_s, r.gpu_s,
                   CASE WHEN r.diagnosis <> 'impossible' THEN r.logged_cput_s END, e.cput_s,
                   coalesce(m.energy_j, r.logged_energy_j), m.run_id IS NOT NULL,
                   m.cput_s, m.cput_source, m.energy_source {}
            FROM run AS r
            LEFT JOIN measurement AS m ON m.run_id = r.id
            LEFT JOIN estimate AS e ON e.run_id = r.id
            WHERE {})",
                                    more_columns, condition)),
        records_(database, R"(
            SELECT host, max(CASE WHEN node_slots > 0 THEN node_slots END), total(cpu_usec) / 1e6
            FROM node_record WHERE run_id = ? GROUP BY host)") {
    for (const Cluster& cluster : database.clusters()) clusters_[cluster.id] = cluster.name;
  }

  Query& query() { return runs_; }

  bool next(BillableRun& run) {
    std::int64_t cluster_id = 0;
    std::uint32_t flags = 0;
    std::optional<std::int64_t> estimate_s;
    if (!runs_.next(run.id, cluster_id, run.run_key, run.user, run.group, run.account, run.project,
                    run.queue, run.hosts, run.start_time, run.end_time, run.finished, flags,
                    run.exclusive, run.core_s, run.gpu_s, run.valid_logged_cput_s, estimate_s,
                    run.energy_j, has_records_)) {
      return false;
    }
    run.cluster = clusters_.at(cluster_id);
    run.suspect = (flags & kSuspect) != 0;
    run.recorded_nodes.clear();
    run.cput_s = estimate_s ? estimate_s : run.valid_logged_cput_s;
    run.cput_source = estimate_s ? Evidence::kEstimated : logged_if(run.cput_s.has_value());
    run.energy_source = logged_if(run.energy_j.has_value());
    if (has_records_ || reads_all_) read_measurement(run);
    return true;
  }

  // So that the caller can go on to its own columns.
  void read_all_columns() { reads_all_ = true; }

  void add_recorded_nodes(BillableRun& run) {
    if (!has_records_) return;
    records_.with(run.id);
    for (RecordedNode node; records_.next(node.host, node.slots, node.cpu_s);) {
      node.host = short_host_name(node.host);
      run.recorded_nodes.push_back(node);
    }
    std::ranges::sort(run.recorded_nodes, {}, &RecordedNode::host);
  }

 private:
  static Evidence logged_if(bool known) { return known ? Evidence::kLogged : Evidence::kUnknown; }

  void read_measurement(BillableRun& run) {
    std::optional<std::int64_t> cput_s;
    std::string_view cput_source;
    std::string_view energy_source;
    runs_.read(cput_s, cput_source, energy_source);
    if (cput_s) run.cput_s = cput_s;
    if (!cput_source.empty()) run.cput_source = value_named<Evidence>(kEvidenceNames, cput_source);
    if (!energy_source.empty()) {
      run.energy_source = value_named<Evidence>(kEvidenceNames, energy_source);
    }
  }

  Query runs_;
  Query records_;
  std::map<std::int64_t, std::string> clusters_;
  bool has_records_ = false;
  bool reads_all_ = false;
};

bool has_whole_node_rate(const Policy& policy) {
  return std::ranges::any_of(policy.rates,
                             [](const Rate& rate) { return rate.whole_node && !rate.removed; });
}

}  // namespace

void for_each_billable_run(const Database& database, Period ended, const Policy& policy,
                           const std::function<void(const BillableRun&)>& visit) {
  BillableReader reader(database, "", "r.end_time >= ? AND r.end_time < ?");
  reader.query().with(ended.begin, ended.end);
  const bool whole_nodes = has_whole_node_rate(policy);
  for (BillableRun run; reader.next(run);) {
    if (whole_nodes || run.exclusive) reader.add_recorded_nodes(run);
    visit(run);
  }
}

void for_each_reported_run(const Database& database, Period period, bool with_recorded_nodes,
                           const Policy& policy,
                           const std::function<void(const ReportedRun&)>& visit) {
  BillableReader reader(database, R"(, r.job_name, r.ended_by, r.diagnosis, r.core_count,
                        r.walltime_s, r.start_time - coalesce(r.eligible_time, r.submit_time),
                        e.low_s, e.high_s, r.exit_status)",
                        "r.end_time >= ? AND min(r.start_time, r.end_time) < ?");
  reader.read_all_columns();
  reader.query().with(period.begin, period.end);
  with_recorded_nodes = with_recorded_nodes || has_whole_node_rate(policy);
  for (ReportedRun run; reader.next(run);) {
    reader.query().read(run.job_name, run.ended_by, run.diagnosis, run.core_count, run.walltime_s,
                        run.wait_s, run.estimate_low_s, run.estimate_high_s, run.exit_status);
    if (with_recorded_nodes || run.exclusive) reader.add_recorded_nodes(run);
    const Charge charge = charge_for(run, policy);
    run.payer = charge.terms.payer;
    run.cost = cost_of(charge, policy);
    visit(run);
  }
}

void for_each_run_keyed(const Database& database, std::string_view prefix,
                        const std::function<void(const BillableRun&)>& visit) {
  BillableReader reader(database, "", "r.run_key >= ? AND r.run_key < ?");
  reader.query().with(prefix, std::string(prefix) + "\xFF");
  for (BillableRun run; reader.next(run);) visit(run);
}

std::optional<Period> span_of_run_ends(const Database& database) {
  std::optional<std::int64_t> first;
  std::int64_t last = 0;
  Query(database, "SELECT (SELECT min(end_time) FROM run), (SELECT max(end_time) FROM run)")
      .next(first, last);
  if (!first) return std::nullopt;
  return Period{*first, last + 1};
}

RunNames names_in_runs(const Database& database) {
  RunNames names;
  Query query(database, "SELECT DISTINCT user, group_name, account, project, queue FROM run");
  while (query.next()) {
    for (auto* seen :
         {&names.users, &names.groups, &names.accounts, &names.accounts, &names.queues}) {
      std::string_view name;
      query.read(name);
      seen->emplace(name);
    }
  }
  return names;
}

bool has_logged_run(const Database& database, const Cluster& cluster, Period period) {
  return Query(database, R"(
      SELECT 1 FROM run
      WHERE end_time >= ? AND end_time < ? AND cluster_id = ? AND ended_by <> 'node')")
      .with(period.begin, period.end, cluster.id)
      .next();
}

std::vector<std::string> source_names(const Database& database, const Cluster& cluster) {
  std::vector<std::string> names;
  Query query(database, "SELECT path FROM source WHERE cluster_id = ?");
  query.with(cluster.id);
  for (std::string path; query.next(path);) names.push_back(std::filesystem::path(path).filename());
  return names;
}

}  // namespace jobmeter
