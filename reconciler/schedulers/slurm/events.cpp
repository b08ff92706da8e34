#include "reconciler/schedulers/slurm/events.h"

#include <algorithm>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "reconciler/figures/diagnosis.h"
#include "reconciler/figures/phases.h"
#include "reconciler/schedulers/slurm/joining.h"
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
  visit("reservation", run.reservation);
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
  visit("suspended_s", run.suspension.past_s);
  visit("suspended_after_s", run.suspension.after_running_s);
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
  derive_usage(job.run);
  return job;
}

// The rows of a resized run, by their end.
using Phases = std::map<std::int64_t, Piece>;
// The latest start first, as one may rest on the next.
using PhasesByStart = std::map<std::int64_t, Phases, std::greater<>>;

// After a resize, each row has the first start and the whole time so far, but its own cores and
// steps.
Run joined_phases(const Phases& rows) {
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
      if (row.run.logged_cput_s)
        run.logged_cput_s = run.logged_cput_s.value_or(0) + *row.run.logged_cput_s;
      run.launched_steps = std::max(run.launched_steps, row.run.launched_steps);
      run.logged_memory_bytes = std::max(run.logged_memory_bytes, row.run.logged_memory_bytes);
      run.logged_energy_j = std::max(run.logged_energy_j, row.run.logged_energy_j);
      run.flags |= row.run.flags & kSuspect;
    }
    phases.emplace_back(row.run).logged_walltime_s =
        row.run.walltime_s - std::exchange(so_far_s, row.run.walltime_s);
  }
  derive_usage(run);
  if (phases.size() > 1) sum_phases(phases, run);
  run.diagnosis = diagnose(run, OtherNodes::kCountedIfLaunched);
  return run;
}

// TotalCPU is summed from the steps that have ended. Where there are none, its 0 says nothing.
void drop_empty_cpu_time(Piece& piece) {
  Run& run = piece.run;
  if ((run.launched_steps && !piece.is_running()) || run.launch_failed ||
      run.used.find(R"("TotalCPU":"00:00:00")") == std::string::npos)
    return;
  run.logged_cput_s.reset();
  run.used.clear();
  if (run.digest) run.digest = content_digest(run);
  derive_usage(run);
}

void add_phase(Phases& phases, Piece piece) {
  const auto [place, is_new] = phases.try_emplace(piece.run.end_time, piece);
  if (is_new) return;
  Run& run = place->second.run;
  run.digest = piece.run.digest = 0;  // Both count as whole while they are merged.
  const std::string id = piece.run.job_id_raw.empty() ? run.job_id : piece.run.job_id;
  run = merged_exports(run, piece.run).kept;
  run.job_id = id;
  run.digest.reset();
}

// Takes the rows of each start that has a resize out of `pieces`, but for whole and running ones.
PhasesByStart take_phases(std::vector<Piece>& pieces) {
  PhasesByStart starts;
  const auto may_be_a_phase = [](const Piece& piece) {
    return !piece.is_running() && !piece.run.digest;
  };
  for (const Piece& piece : pieces) {
    if (may_be_a_phase(piece) &&
        (piece.stage == RowStage::kResizing || piece.run.submit_time > piece.run.start_time))
      starts.try_emplace(piece.run.start_time);
  }
  std::erase_if(pieces, [&](const Piece& piece) {
    const auto start = starts.find(piece.run.start_time);
    if (!may_be_a_phase(piece) || start == starts.end()) return false;
    add_phase(start->second, piece);
    return true;
  });
  return starts;
}

// Puts one piece in place of the rows of each resized run that has ended.
void join_resized_runs(std::vector<Piece>& pieces) {
  for (auto& [start_time, phases] : take_phases(pieces)) {
    const auto ended_from = [&](std::int64_t time) {
      return std::ranges::find_if(pieces, [&](const Piece& piece) {
        return !piece.is_running() && piece.run.start_time == time;
      });
    };
    Piece last = phases.rbegin()->second;
    const auto whole = ended_from(start_time);
    if (whole != pieces.end() && last.stage == RowStage::kResizing) {
      // From an export without Submit.
      phases.emplace(whole->run.end_time, *whole);
      const Run joined = joined_phases(phases);
      Run& run = whole->run;
      std::tie(run.core_s, run.gpu_s, run.node_s, run.memory_kib_s) =
          std::tie(joined.core_s, joined.gpu_s, joined.node_s, joined.memory_kib_s);
      run.flags |= joined.flags & kNodesReleased;
    } else if (last.stage == RowStage::kEnded ||
               // The next phase has a start of its own.
               (last.run.end_time > start_time && ended_from(last.run.end_time) != pieces.end())) {
      last.run = joined_phases(phases);
      pieces.push_back(std::move(last));
    }
  }
}

}  // namespace

std::string event_text(const JobRow& job) {
  Run run = job.stage == RowStage::kRunning ? as_still_running(job.run) : job.run;
  run.flags &= ~kUsageFlags;
  // It grows, and would make a new event of every answer. Those are put in order by their arrival.
  if (run.provenance == Provenance::kAsked && run.suspension.after_running_s)
    run.suspension.past_s = 0;
  nlohmann::json object = {{"stage", job.stage}};
  for_each_event_field(run, [&]<typename T>(const char* name, const T& field) {
    if (field != T()) put_field(object[name], field);
  });
  return object.dump();
}

LoggedRuns apply_slurm_events(std::vector<Run> whole_runs, const std::vector<Event>& events,
                              const Calendar& calendar) {
  std::vector<Piece> pieces;
  pieces.reserve(events.size() + whole_runs.size());
  for (const Event& event : events) pieces.push_back({row_of_event(event), pieces.size()});
  for (Run& run : whole_runs) {
    run.flags &= ~kUnsettled;
    pieces.push_back({{std::move(run)}, pieces.size()});
  }
  std::ranges::for_each(pieces, drop_empty_cpu_time);
  join_resized_runs(pieces);
  JoinedRuns joined = join_pieces(std::move(pieces), calendar);
  for (const Run& run : joined.absorbed_rows)
    joined.absorbed.push_back({event_text({run}), run.location, id_on_nodes(run)});
  return std::move(static_cast<LoggedRuns&>(joined));
}

std::string erased_slurm_event(const std::string& text, const JobErasure& job) {
  JobRow row = row_of_event({text});
  const Run& run = row.run;
  const bool has_ended = row.stage != RowStage::kRunning;
  if (is_pseudonym(run.user) || !(job.covers(run.user, run.start_time) ||
                                  (has_ended && job.has_erased_run() && job.erasures.covers(run))))
    return text;
  job.erasures.erase(row.run);
  return event_text(row);
}

}  // namespace jobmeter
