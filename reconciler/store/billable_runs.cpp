#include "reconciler/store/billable_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "common/host_names.h"
#include "reconciler/model/erasure.h"
#include "reconciler/model/names.h"
#include "reconciler/model/run.h"
#include "reconciler/store/node_records.h"
#include "reconciler/store/run_threads.h"
#include "reconciler/store/runs_by_day.h"
#include "reconciler/store/sqlite/query.h"
#include "reconciler/store/stored_sums.h"

namespace jobmeter {
namespace {

constexpr std::string_view kEndedRuns = "run AS r JOIN figure AS f ON f.run_id = r.id";

// Enough to show what is usual on a cluster, and few enough to read every few minutes.
constexpr std::string_view kLatestRuns = R"((
    SELECT id, user, account, queue, qos, gpu_count, core_count, request_id
    FROM run INDEXED BY run_by_end WHERE cluster_id = ? ORDER BY end_time DESC LIMIT 100000))";

std::string runs_ending_in(const Database& database, Period ended) {
  return runs_to_search(database, ended) + " JOIN figure AS f ON f.run_id = r.id";
}

}  // namespace

class BillableReader {
 public:
  BillableReader(const Database& database, std::string_view more_columns,
                 std::string_view condition, std::string_view from = kEndedRuns,
                 std::string_view threads = kThreadsOfRun)
      : runs_(database, fmt::format(R"(
            SELECT r.id, r.cluster_id, r.run_key, r.user, r.group_name, r.account, r.project,
                   r.queue, r.hosts, r.start_time, r.end_time, r.finished,
                   r.flags | f.flags, r.exclusive, r.whole_node_cores, r.core_count, core_s, gpu_s,
                   CASE WHEN diagnosis <> 'impossible' THEN r.logged_cput_s END, cput_s, cput_source,
                   energy_j, energy_source, measured_node_count > 0,
                   walltime_s, r.request_id, r.requested_walltime_s, r.exit_status, r.outcome,
                   r.node_count, node_s, r.gpu_count, r.gpu_type, r.memory_bytes, memory_kib_s, r.qos,
                   diagnosis, r.launch_failed, gpu_busy_s, needed_memory_bytes, r.reservation,
                   {} {}
            FROM {} WHERE {})",
                                    threads, more_columns, from, condition)),
        records_(database, fmt::format(R"(
            SELECT host, max(CASE WHEN node_slots > 0 THEN node_slots END), total(cpu_usec) / 1e6
            FROM {} GROUP BY host)",
                                       kRecordsOfRun)),
        request_(database, "SELECT resources FROM request WHERE id = ?"),
        erased_(database, "SELECT payer, not_member FROM erased_run WHERE run_key = ?") {
    for (const Cluster& cluster : database.clusters()) clusters_[cluster.id] = cluster.name;
  }

  Query& query() { return runs_; }

  bool next(BillableRun& run) {
    std::int64_t cluster_id = 0;
    std::uint32_t flags = 0;
    if (!runs_.next(run.id, cluster_id, run.run_key, run.user, run.group, run.account, run.project,
                    run.queue, run.hosts, run.start_time, run.end_time, run.finished, flags,
                    run.exclusive, run.whole_node_cores, run.core_count, run.core_s, run.gpu_s,
                    run.valid_logged_cput_s, run.cput_s, run.cput_source, run.energy_j,
                    run.energy_source, has_records_)) {
      return false;
    }
    runs_.read(run.walltime_s, request_id_, run.requested_walltime_s, run.exit_status, run.outcome,
               run.node_count, run.node_s, run.gpu_count, run.gpu_type, run.memory_bytes,
               run.memory_kib_s, run.qos, run.diagnosis, run.launch_failed, run.gpu_busy_s,
               run.needed_memory_bytes, run.reservation, run.threads_per_core);
    run.cluster = clusters_.at(cluster_id);
    run.suspect = (flags & kSuspect) != 0;
    run.unsettled = (flags & kUnsettled) != 0;
    run.has_other_work = (flags & kOtherWork) != 0;
    run.recorded_nodes.clear();
    run.kept_payer.reset();
    if (is_pseudonym(run.user)) erased_.with(run.run_key).next(run.kept_payer, run.was_not_member);
    if (!run.requested) run.requested = [this] { return requested(); };
    return true;
  }

  void add_recorded_nodes(BillableRun& run) {
    if (!has_records_) return;
    records_.with(run.id);
    for (RecordedNode node; records_.next(node.host, node.slots, node.cpu_s);) {
      node.short_name = short_host_name(node.host);
      run.recorded_nodes.push_back(node);
    }
    std::ranges::sort(run.recorded_nodes, {}, &RecordedNode::short_name);
  }

 private:
  const RequestedResources* requested() {
    constexpr std::size_t kMostRemembered = 4096;
    if (!request_id_) return nullptr;
    if (const auto found = requests_.find(*request_id_); found != requests_.end())
      return &found->second;
    if (requests_.size() == kMostRemembered) requests_.clear();
    const auto list =
        nlohmann::json::parse(request_.with(*request_id_).single<std::string>().value_or("{}"));
    RequestedResources& resources = requests_[*request_id_];
    for (const auto& entry : list.items())
      resources.emplace(entry.key(), entry.value().get<std::string>());
    return &resources;
  }

  Query runs_;
  Query records_;
  Query request_;
  Query erased_;
  std::map<std::int64_t, std::string> clusters_;
  std::map<std::int64_t, RequestedResources> requests_;
  bool has_records_ = false;
  std::optional<std::int64_t> request_id_;
};

namespace {

constexpr std::string_view kReportedColumns = R"(,
    r.cluster_id, program_id, r.job_name, r.ended_by,
    r.start_time - coalesce(r.eligible_time, r.submit_time),
    estimate_low_s, estimate_high_s, energy_scope, peak_memory_bytes,
    CASE WHEN energy_j IS NOT NULL AND EXISTS (SELECT 1 FROM carbon_step) THEN
      (SELECT co2e_g FROM runs WHERE run_key = r.run_key) END)";

void visit_reported_runs(BillableReader& reader, bool with_recorded_nodes,
                         const ReportedRunVisitor& visit) {
  for (ReportedRun run; reader.next(run);) {
    reader.query().read(run.cluster_id, run.program_id, run.job_name, run.ended_by, run.wait_s,
                        run.estimate_low_s, run.estimate_high_s, run.energy_scope,
                        run.peak_memory_bytes, run.co2e_g);
    if (with_recorded_nodes || run.exclusive) reader.add_recorded_nodes(run);
    visit(run);
  }
}

// A job whose end was never logged must not count for ever.
constexpr std::int64_t kLongestWithoutLimitS = 90 * kDayS;

// Its first parameters are kLongestWithoutLimitS and the time after which the jobs are due.
BillableReader reader_of_running(const Database& database, std::string_view table,
                                 std::string_view condition) {
  return {database, ", suspended_s, suspended_after_s",
          fmt::format("ifnull(r.due_time, r.start_time + ?) > ? {}", condition),
          fmt::format("{} AS r LEFT JOIN figure AS f ON f.run_id = 0", table), kThreadsOfRunning};
}

void visit_running_jobs(BillableReader& reader, const std::function<void(BillableRun&)>& visit) {
  for (BillableRun job; reader.next(job);) {
    reader.query().read(job.suspension.past_s, job.suspension.after_running_s);
    visit(job);
  }
}

}  // namespace

RunFinder::RunFinder(const Database& database)
    : database_(database),
      reader_(std::make_unique<BillableReader>(database, "", "r.run_key = ?")) {}

RunFinder::~RunFinder() = default;

const BillableRun* RunFinder::find(std::string_view run_key) {
  reader_->query().with(run_key);
  run_.requested = nullptr;
  if (!reader_->next(run_)) return nullptr;
  reader_->add_recorded_nodes(run_);
  return &run_;
}

const BillableRun* RunFinder::find_running(std::string_view run_key, std::string_view id_on_nodes) {
  if (!running_) {
    running_ = std::make_unique<BillableReader>(
        database_, "", "ifnull(r.job_id_raw, r.job_id) = ? AND r.run_key = ?",
        "running_run AS r LEFT JOIN figure AS f ON f.run_id = 0", kThreadsOfRunning);
  }
  running_->query().with(id_on_nodes, run_key);
  run_.requested = nullptr;
  return running_->next(run_) ? &run_ : nullptr;
}

void for_each_billable_run(const Database& database, Period ended, bool with_recorded_nodes,
                           const ReportedRunVisitor& visit) {
  BillableReader reader(database, kReportedColumns, "r.end_time >= ? AND r.end_time < ?",
                        runs_ending_in(database, ended));
  reader.query().with(ended.begin, ended.end);
  visit_reported_runs(reader, with_recorded_nodes, visit);
}

void for_each_run_during(const Database& database, Period period, bool with_recorded_nodes,
                         const ReportedRunVisitor& visit) {
  const Period ended{period.begin, end_of_runs_in(database, period)};
  BillableReader reader(database, kReportedColumns,
                        "r.end_time >= ? AND r.end_time < ? AND min(r.start_time, r.end_time) < ?",
                        runs_ending_in(database, ended));
  reader.query().with(ended.begin, ended.end, period.end);
  visit_reported_runs(reader, with_recorded_nodes, visit);
}

void for_each_run_of_sums(const Database& database, const std::vector<std::int64_t>& sum_ids,
                          bool with_recorded_nodes, const ReportedRunVisitor& visit) {
  BillableReader reader(database, kReportedColumns, "s.id = ?", R"(
      day_sum AS s CROSS JOIN json_each(s.run_ids) AS j CROSS JOIN run AS r ON r.id = j.value
      CROSS JOIN figure AS f ON f.run_id = r.id)");
  for (const std::int64_t id : sum_ids) {
    reader.query().with(id);
    visit_reported_runs(reader, with_recorded_nodes, visit);
  }
}

void for_each_run_keyed(const Database& database, std::string_view prefix,
                        const std::function<void(const BillableRun&)>& visit) {
  BillableReader reader(database, "", "r.run_key >= ? AND r.run_key < ?");
  static_assert('9' + 1 == ':');
  for (const auto& [first, beyond] : {std::pair("", "0"), {":", "\xFF"}}) {
    reader.query().with(std::string(prefix) + first, std::string(prefix) + beyond);
    for (BillableRun run; reader.next(run);) visit(run);
  }
}

void for_each_job_due_after(const Database& database, std::int64_t time,
                            const std::function<void(BillableRun&)>& visit) {
  BillableReader reader = reader_of_running(database, "running_run", "");
  reader.query().with(kLongestWithoutLimitS, time);
  visit_running_jobs(reader, visit);
}

void for_each_job_of_payers(const Database& database, const PayerNames& payers, const Payers& rules,
                            std::int64_t time, const std::function<void(BillableRun&)>& visit) {
  if (database.scoped() == nullptr) {
    return for_each_job_due_after(database, time, [&](BillableRun& job) {
      if (payers.contains(rules.payer_of(job).payer)) visit(job);
    });
  }
  // The service knows each job's payer. With 2,000 jobs, that saves a balance two thirds of its
  // time.
  BillableReader reader =
      reader_of_running(database, "main.running_run",
                        "AND r.rowid IN (SELECT job FROM running_payer WHERE payer = ?)");
  for (const std::string& payer : payers) {
    reader.query().with(kLongestWithoutLimitS, time, payer);
    visit_running_jobs(reader, visit);
  }
}

void for_each_sample_run(const Database& database, const Cluster& cluster,
                         const std::function<void(BillableRun&)>& visit) {
  BillableReader reader(database, "",
                        fmt::format(R"(r.id IN (
      WITH shape AS (SELECT max(id) AS id, queue, qos, gpu_count, core_count FROM {}
                     GROUP BY queue, qos, gpu_count, core_count, request_id)
      SELECT id FROM (SELECT id, max(core_count) FROM shape GROUP BY queue, qos, gpu_count > 0)
      UNION SELECT id FROM (SELECT id FROM shape ORDER BY id DESC LIMIT 100)))",
                                    kLatestRuns));
  reader.query().with(cluster.id);
  for (BillableRun run; reader.next(run);) visit(run);
}

std::map<std::string, std::string> users_without_account(const Database& database,
                                                         const Cluster& cluster) {
  std::map<std::string, std::string> groups;
  Query query(database, fmt::format(R"(
      SELECT user, group_name FROM run
      WHERE id IN (SELECT max(id) FROM {} WHERE ifnull(account, '') = '' GROUP BY user))",
                                    kLatestRuns));
  query.with(cluster.id);
  for (std::string user, group; query.next(user, group);) groups[user] = group;
  return groups;
}

}  // namespace jobmeter
