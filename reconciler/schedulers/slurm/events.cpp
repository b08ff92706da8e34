#include "reconciler/schedulers/slurm/events.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "reconciler/figures/diagnosis.h"
#include "reconciler/figures/phases.h"
#include "reconciler/schedulers/slurm/versions.h"

namespace jobmeter {
namespace {

using RowStage = JobRow::Stage;

// These names are stored.
template <typename RunType, typename Visitor>
void for_each_event_field(RunType& run, Visitor visit) {
  visit("job_id", run.job_id);
  visit("job_id_raw", run.job_id_raw);
  visit("user", run.user);
  visit("group", run.group);
  visit("account", run.account);
  visit("queue", run.queue);
  visit("qos", run.qos);
  visit("job_name", run.job_name);
  visit("submit_time", run.submit_time);
  visit("eligible_time", run.eligible_time);
  visit("start_time", run.start_time);
  visit("end_time", run.end_time);
  visit("exit_status", run.exit_status);
  visit("outcome", run.outcome);
  visit("launch_failed", run.launch_failed);
  visit("hosts", run.hosts);
  visit("node_count", run.node_count);
  visit("core_count", run.core_count);
  visit("gpu_count", run.gpu_count);
  visit("gpu_type", run.gpu_type);
  visit("memory_bytes", run.memory_bytes);
  visit("requested_walltime_s", run.requested_walltime_s);
  visit("walltime_s", run.logged_walltime_s);
  visit("cput_s", run.logged_cput_s);
  visit("peak_memory_bytes", run.logged_memory_bytes);
  visit("energy_j", run.logged_energy_j);
  visit("requested", run.requested);
  visit("used", run.used);
  visit("flags", run.flags);
  visit("launched_steps", run.launched_steps);
  visit("provenance", run.provenance);
}

template <typename T>
void put_field(nlohmann::json& place, const T& value) {
  place = value;
}
void put_field(nlohmann::json& place, Outcome outcome) { place = name_of(outcome); }
template <typename T>
void put_field(nlohmann::json& place, const std::optional<T>& value) {
  put_field(place, *value);
}

template <typename T>
void take_field(const nlohmann::json& place, T& value) {
  place.get_to(value);
}
void take_field(const nlohmann::json& place, Outcome& outcome) {
  outcome = value_named<Outcome>(place.get<std::string>());
}
template <typename T>
void take_field(const nlohmann::json& place, std::optional<T>& value) {
  take_field(place, value.emplace());
}

JobRow row_of_event(const Event& event) {
  const auto object = nlohmann::json::parse(event.text);
  JobRow job{.stage = object.at("stage").get<RowStage>()};
  for_each_event_field(job.run, [&](const char* name, auto& field) {
    if (object.contains(name)) take_field(object[name], field);
  });
  job.run.location = event.location;
  follow_outcome(job.run);
  settle(job.run);
  return job;
}

// The rows of one start.
struct RowsOfStart {
  std::map<std::int64_t, JobRow> ended;              // By their end.
  std::vector<std::pair<Run, std::size_t>> running;  // With the index of the event.
};

// After a resize, each row has the first start and the whole time so far, but its own cores and
// steps.
Run joined_phases(const std::map<std::int64_t, JobRow>& rows) {
  const Run& last = rows.rbegin()->second.run;
  Run run = rows.begin()->second.run;
  std::tie(run.end_time, run.logged_walltime_s, run.outcome, run.exit_status, run.location) =
      std::tie(last.end_time, last.logged_walltime_s, last.outcome, last.exit_status,
               last.location);
  if (run.submit_time > run.start_time) run.submit_time = run.eligible_time = std::nullopt;
  follow_outcome(run);
  std::vector<Run> phases;
  std::int64_t so_far_s = 0;
  for (const auto& [end_time, row] : rows) {
    if (!phases.empty()) {
      if (run.logged_cput_s) *run.logged_cput_s += row.run.logged_cput_s.value_or(0);
      run.logged_memory_bytes = std::max(run.logged_memory_bytes, row.run.logged_memory_bytes);
      run.logged_energy_j = std::max(run.logged_energy_j, row.run.logged_energy_j);
      run.flags |= row.run.flags & kSuspect;
    }
    phases.emplace_back(row.run).logged_walltime_s =
        row.run.walltime_s - std::exchange(so_far_s, row.run.walltime_s);
  }
  settle(run);
  if (phases.size() > 1) sum_phases(phases, run);
  return run;
}

std::map<std::int64_t, RowsOfStart> rows_by_start(const std::vector<Event>& events) {
  std::map<std::int64_t, RowsOfStart> starts;
  for (std::size_t i = 0; i < events.size(); ++i) {
    JobRow job = row_of_event(events[i]);
    RowsOfStart& rows = starts[job.run.start_time];
    if (job.is_running()) {
      rows.running.emplace_back(std::move(job.run), i);
    } else if (const auto [place, is_new] = rows.ended.try_emplace(job.run.end_time, job);
               !is_new) {
      Run& run = place->second.run;
      run.digest = job.run.digest = 0;  // Both count as whole while they are merged.
      const std::string id = job.run.job_id_raw.empty() ? run.job_id : job.run.job_id;
      run = merged_exports(run, job.run).kept;
      run.job_id = id;
      run.digest.reset();
    }
  }
  return starts;
}

}  // namespace

std::string event_text(const JobRow& job) {
  Run run = job.run;
  if (job.stage == RowStage::kRunning) {
    run.logged_walltime_s = run.logged_cput_s = run.logged_memory_bytes = run.exit_status =
        std::nullopt;
    run.logged_energy_j.reset();
    run.used.clear();
  }
  nlohmann::json object = {{"stage", job.stage}};
  for_each_event_field(run, [&]<typename T>(const char* name, const T& field) {
    if (field != T()) put_field(object[name], field);
  });
  return object.dump();
}

LoggedRuns apply_slurm_events(std::vector<Run> whole_runs, const std::vector<Event>& events) {
  std::map<std::int64_t, Run> ended;  // By their start.
  for (Run& run : whole_runs) ended.emplace(run.start_time, std::move(run));
  const std::map<std::int64_t, RowsOfStart> starts = rows_by_start(events);
  LoggedRuns result;
  for (const auto& [start_time, rows] : starts) {
    if (rows.ended.empty()) continue;
    const auto& [end_time, last] = *rows.ended.rbegin();
    const auto whole = ended.find(start_time);
    if (whole != ended.end() &&
        last.stage == RowStage::kResizing) {  // From an export without Submit.
      std::map<std::int64_t, JobRow> phases = rows.ended;
      phases.emplace(whole->second.end_time, JobRow{whole->second});
      const Run joined = joined_phases(phases);
      Run& run = whole->second;
      std::tie(run.core_s, run.gpu_s, run.node_s, run.memory_kib_s) =
          std::tie(joined.core_s, joined.gpu_s, joined.node_s, joined.memory_kib_s);
      run.flags |= joined.flags & kNodesReleased;
    } else if (last.stage == RowStage::kEnded) {
      // jobcomp gives a resized run's last phase as if it were a run.
      const auto within = ended.upper_bound(start_time);
      if (within != ended.end() && within->second.end_time == end_time) ended.erase(within);
      ended.try_emplace(start_time, joined_phases(rows.ended));
    } else if (end_time > start_time && ended.contains(end_time)) {
      ended.try_emplace(start_time,
                        joined_phases(rows.ended));  // The next phase has a start of its own.
    }
  }
  for (const auto& [start_time, rows] : starts) {
    if (rows.running.empty()) continue;
    // Slurm moves the start once nodes have booted, so any later one takes this one's place.
    if (ended.lower_bound(start_time) != ended.end() || start_time < starts.rbegin()->first) {
      for (const auto& [run, index] : rows.running) result.spent.push_back(index);
    } else {
      result.unended.push_back(std::ranges::max(rows.running, {}, [](const auto& row) {
                                 const Run& run = row.first;
                                 return std::tie(run.submit_time, run.requested_walltime_s,
                                                 run.job_id_raw, run.requested, run.job_name);
                               }).first);
    }
  }
  for (auto& [start_time, run] : ended) result.ended.push_back(std::move(run));
  return result;
}

}  // namespace jobmeter
