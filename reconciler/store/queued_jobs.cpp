#include "reconciler/store/queued_jobs.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "reconciler/store/run_threads.h"
#include "reconciler/store/running_jobs.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {
namespace {

// From the submit check until the job is in the queue, with clocks that differ a little.
constexpr std::int64_t kLongestSubmissionS = 10;

auto stored_fields(auto& job) {
  return std::tie(job.user, job.group, job.account, job.queue, job.walltime_s, job.nodes, job.cores,
                  job.gpus, job.memory_bytes, job.exclusive, job.reservation);
}

}  // namespace

void save_queue(Database& database, const Cluster& cluster, const std::vector<QueuedJob>& jobs,
                std::int64_t time) {
  std::set<std::string> running;
  for (const UnendedJob& job : unended_jobs(database)) {
    if (job.cluster_id == cluster.id) running.insert(job.job_id);
  }
  const auto before = [](const JobRequest* one, const JobRequest* other) {
    return std::pair(stored_fields(*one), std::tie(one->resources)) <
           std::pair(stored_fields(*other), std::tie(other->resources));
  };
  std::map<const JobRequest*, std::int64_t, decltype(before)> tasks;
  database.transaction([&] {
    for (const std::string table : {"queued_job", "fresh_submission"})
      Query(database, "DELETE FROM " + table + " WHERE cluster_id = ?").run_with(cluster.id);
    Query(database, "REPLACE INTO queue_reading VALUES (?, ?)").run_with(cluster.id, time);
    Query fresh(database, "INSERT INTO fresh_submission VALUES (?, ?, ?)");
    for (const auto& [id, job] : jobs) {
      if (job.time >= time - 2 * kLongestSubmissionS)
        fresh.run_with(cluster.id, job.user, job.time);
      if (job.tasks > 0 && !running.contains(id)) tasks[&job] += job.tasks;
    }
    Query insert(database, R"(
        INSERT INTO queued_job (cluster_id, user, group_name, account, queue, walltime_s, nodes,
                                cores, gpus, memory_bytes, exclusive, reservation, resources, tasks)
        VALUES )" + rows_of_parameters(1, 14));
    for (const auto& [job, count] : tasks) {
      insert.with(cluster.id);
      std::apply([&](const auto&... fields) { insert.also(fields...); }, stored_fields(*job));
      insert.also(nlohmann::json(job->resources).dump(), count).run();
    }
  });
}

void for_each_queued_job(const Database& database, const PayerNames& payers, const Payers& rules,
                         std::int64_t now, const std::function<void(const JobRequest&)>& visit) {
  Query query(database, R"(
      SELECT user, group_name, account, queue, walltime_s, nodes, cores, gpus, memory_bytes,
             exclusive, reservation, name, tasks, resources
      FROM main.queue_reading JOIN main.queued_job USING (cluster_id) JOIN cluster ON id = cluster_id
      WHERE abs(time - ?) < ?)");
  query.with(now, kQueueLapsesAfterS);
  for (JobRequest job{.time = now}; query.next();) {
    std::string_view resources;
    std::apply([&](auto&... fields) { query.read(fields...); }, stored_fields(job));
    query.read(job.cluster, job.tasks, resources);
    const BillableRun owner{
        .user = job.user, .group = job.group, .account = job.account, .start_time = now};
    if (!payers.contains(rules.payer_of(owner).payer)) continue;
    job.resources = nlohmann::json::parse(resources).get<RequestedResources>();
    job.threads_per_core = likely_threads_per_core(database, job.cluster, job.queue);
    visit(job);
  }
}

std::vector<Hold> holds_beyond_queue(const Database& database, std::int64_t now) {
  std::vector<Hold> holds = read_holds(database.path(), now);
  if (holds.empty()) return holds;
  Query readings(database,
                 "SELECT id, name, time FROM main.queue_reading JOIN cluster ON id = cluster_id");
  Query submissions(database, "SELECT user, time FROM main.fresh_submission WHERE cluster_id = ?");
  std::int64_t cluster_id = 0;
  std::int64_t read_at = 0;
  for (std::string cluster; readings.next(cluster_id, cluster, read_at);) {
    std::multiset<std::pair<std::string, std::int64_t>> unclaimed;
    submissions.with(cluster_id);
    for (std::pair<std::string, std::int64_t> one; submissions.next(one.first, one.second);)
      unclaimed.insert(one);
    std::erase_if(holds, [&](const Hold& hold) {
      if ((hold.cluster != cluster && !hold.cluster.empty()) || hold.time > read_at) return false;
      // PBS dates a job by its clock as it was before the hook ran.
      const auto job = unclaimed.lower_bound({hold.user, hold.time - 1});
      if (job == unclaimed.end() || job->first != hold.user ||
          job->second > hold.time + kLongestSubmissionS)
        return hold.time < read_at - kLongestSubmissionS;
      unclaimed.erase(job);
      return true;
    });
  }
  return holds;
}

}  // namespace jobmeter
