#include "reconciler/schedulers/pbs/events.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "parsers/values.h"
#include "reconciler/figures/diagnosis.h"
#include "reconciler/figures/phases.h"
#include "reconciler/figures/versions.h"
#include "reconciler/schedulers/pbs/logged_run.h"
#include "reconciler/schedulers/pbs/reservations.h"

namespace jobmeter {
namespace {

// A job in a requeue loop starts several times a second, for days, so nothing here may be
// quadratic.
using RunMap = std::map<RunIdentity, Run>;

struct ParsedEvent {
  std::size_t index = 0;
  std::string_view text;
  Record record;
  Run run;
  bool paired = false;
};

struct SortedEvents {
  std::vector<ParsedEvent> starts;
  std::vector<ParsedEvent> phases;
  std::vector<ParsedEvent> cut_off;
  std::set<std::pair<std::int64_t, std::string_view>> reruns;  // Stamp and job id.
  std::vector<ParsedEvent> deletions;
  std::vector<ParsedEvent> changes;  // See changes_time_left().
};

SortedEvents sort_events(const std::vector<Event>& events) {
  SortedEvents sorted;
  sorted.starts.reserve(events.size());
  for (std::size_t i = 0; i < events.size(); ++i) {
    const Record record = parse_record(events[i].text).value();
    if (record.type == "R" && !ends_a_run(record)) {
      sorted.reruns.emplace_hint(sorted.reruns.end(), record.stamp, record.id);
    } else if (is_deletion(record)) {
      sorted.deletions.push_back({i, events[i].text, record});
    } else if (changes_time_left(record)) {
      sorted.changes.push_back({i, events[i].text, record});
    } else if (auto run = run_if_readable(record, parse_job_fields(record.text))) {
      run->location = events[i].location;
      run->digest.reset();
      auto& list = record.type == "S"   ? sorted.starts
                   : ends_a_run(record) ? sorted.cut_off
                                        : sorted.phases;
      list.push_back({i, events[i].text, record, std::move(*run)});
    }
  }
  const auto in_time = [](const ParsedEvent& event) {
    return std::tie(event.record.id, event.record.stamp, event.run.start_time, event.run.run_count,
                    event.text);
  };
  if (!std::ranges::is_sorted(sorted.starts, {}, in_time))
    std::ranges::sort(sorted.starts, {}, in_time);
  std::ranges::sort(sorted.deletions, {}, in_time);
  std::ranges::sort(sorted.changes, {}, in_time);
  std::ranges::sort(sorted.phases, {}, in_time);
  std::ranges::sort(sorted.cut_off, std::greater(), &ParsedEvent::text);  // The longer copy first.
  return sorted;
}

// PBS writes no run count in S records.
bool same_run(const Run& one, const Run& other) {
  return one.job_id == other.job_id && one.start_time == other.start_time &&
         (!one.run_count || !other.run_count || one.run_count == other.run_count);
}

// Among the runs that started in the same second as `like`.
template <typename Predicate>
const Run* find_run(const RunMap& runs, const Run& like, Predicate fits) {
  const auto beyond = runs.lower_bound({like.job_id, like.start_time + 1, std::nullopt});
  for (auto run = runs.lower_bound({like.job_id, like.start_time, std::nullopt}); run != beyond;
       ++run) {
    if (fits(run->second)) return &run->second;
  }
  return nullptr;
}

const Run* find_same_run(const RunMap& runs, const Run& like) {
  return find_run(runs, like, [&](const Run& run) { return same_run(run, like); });
}

void add_or_replace(RunMap& runs, const Run& run) {
  const std::size_t count = runs.size();
  const auto place = runs.try_emplace(runs.end(), identity_of(run), run);  // Most come in order.
  if (runs.size() == count && outranks(run, place->second)) place->second = run;
}

std::vector<Run> listed(RunMap&& runs) {
  std::vector<Run> list;
  list.reserve(runs.size());
  for (auto& [identity, run] : runs) list.push_back(std::move(run));
  return list;
}

// A record that was cut off may lack its run count, or some digits of it.
void add_cut_off_runs(const std::vector<ParsedEvent>& cut_off, RunMap& ended,
                      std::vector<std::size_t>& spent) {
  for (const ParsedEvent& event : cut_off) {
    const auto is_fuller = [&](const Run& run) { return run.ended_by == event.run.ended_by; };
    if (find_run(ended, event.run, is_fuller) == nullptr) {
      add_or_replace(ended, event.run);
    } else {
      spent.push_back(event.index);
    }
  }
}

void drop_ended_starts(std::vector<ParsedEvent>& starts, RunMap& ended,
                       std::vector<std::size_t>& spent) {
  std::erase_if(starts, [&](const ParsedEvent& start) {
    const Run* const run = find_same_run(ended, start.run);
    if (run == nullptr) return false;
    if (run->digest) spent.push_back(start.index);
    if (start.run.whole_node_cores)
      ended.at(identity_of(*run)).whole_node_cores = start.run.whole_node_cores;
    return true;
  });
}

// Stamps have no zone. Where they fit the database's, a change of summer time is allowed for.
std::int64_t seconds_until(const ParsedEvent& start, std::int64_t stamp, const Calendar& calendar) {
  constexpr std::int64_t kStampLagS = 600;
  const std::int64_t start_time = start.run.start_time;
  const std::int64_t lag_s = start.record.stamp - calendar.wall_clock_at(start_time);
  if (std::abs(lag_s) > kStampLagS) return stamp - start.record.stamp;
  return std::max<std::int64_t>(
      0, calendar.time_at_wall_clock(stamp, start_time + lag_s) - (start_time + lag_s));
}

// The S that an empty R belongs to: the job's last one before it, else one of the same second.
ParsedEvent* start_before(std::vector<ParsedEvent>& starts, std::int64_t stamp,
                          std::string_view job_id) {
  const auto when = [](const ParsedEvent& start) {
    return std::pair(start.record.id, start.record.stamp);
  };
  const auto next = std::ranges::lower_bound(starts, std::pair(job_id, stamp), {}, when);
  const bool has_earlier = next != starts.begin() && next[-1].record.id == job_id;
  if (has_earlier && !next[-1].paired) return &next[-1];
  if (next == starts.end() || when(*next) != std::pair(job_id, stamp)) return nullptr;
  return has_earlier || next->run.run_count <= 1 ? &*next : nullptr;  // Else its S was not read.
}

void pair_reruns(SortedEvents& events, const Calendar& calendar, RunMap& ended) {
  for (const auto& [stamp, job_id] : events.reruns) {
    ParsedEvent* start = start_before(events.starts, stamp, job_id);
    if (start == nullptr)
      start = start_before(events.starts, stamp + calendar.repeat_s(stamp), job_id);
    if (start == nullptr) continue;
    Run run = start->run;
    run.end_time = run.start_time + seconds_until(*start, stamp, calendar);
    // The S of a run that has its E is not kept, but that run still stands between the two.
    const auto next = ended.upper_bound(identity_of(run));
    const bool another_between = next != ended.end() && next->second.job_id == run.job_id &&
                                 next->second.start_time < run.end_time;
    if (another_between || run.end_time - run.start_time > kLongestWalltimeS) continue;
    start->paired = true;
    run.outcome = Outcome::kRequeued;
    derive_usage(run);
    add_or_replace(ended, run);
  }
}

// Within one second, a suspension and a resumption come in the order that makes sense.
void apply_changes(const SortedEvents& events, const Calendar& calendar, Run& run) {
  const auto start =
      std::ranges::find(events.starts, identity_of(run),
                        [](const ParsedEvent& event) { return identity_of(event.run); });
  std::map<std::int64_t, int>
      stops;  // Suspensions less resumptions, by the seconds since its start.
  for (const ParsedEvent& change : events.changes) {
    const Record& record = change.record;
    if (record.id != run.job_id ||
        record.stamp + calendar.repeat_s(record.stamp) < start->record.stamp)
      continue;
    if (record.type != "a") {
      stops[seconds_until(*start, record.stamp, calendar)] += record.type == "z" ? 1 : -1;
    } else if (const auto text = parse_job_fields(record.text)[Key::kRequestedWalltime];
               !text.empty()) {
      run.requested_walltime_s = parse_duration(text);
    }
  }
  Suspension& suspension = run.suspension;
  for (const auto& [seconds, count] : stops) {
    if (count > 0 && !suspension.after_running_s) {
      suspension.after_running_s = seconds - suspension.past_s;
    } else if (count < 0 && suspension.after_running_s) {
      suspension = {seconds - *suspension.after_running_s};
    }
  }
}

// A job that is deleted while it runs usually gets an E too, but not if its node is down. One that
// was started several times with no end in between failed to launch, and may have been queued.
void end_by_deletion(const SortedEvents& events, const Calendar& calendar, const RunMap& ended,
                     RunMap& unended) {
  if (unended.size() != 1) return;
  Run& run = unended.begin()->second;
  const auto start =
      std::ranges::find(events.starts, identity_of(run),
                        [](const ParsedEvent& event) { return identity_of(event.run); });
  const auto later = ended.upper_bound(identity_of(run));
  if (later != ended.end() && later->second.job_id == run.job_id) return;
  for (const ParsedEvent& deletion : events.deletions) {
    const std::int64_t stamp = deletion.record.stamp;
    if (deletion.record.id != run.job_id || stamp + calendar.repeat_s(stamp) < start->record.stamp)
      continue;
    // The scheduler would have ended it by then.
    const std::int64_t most_s =
        std::min(run.requested_walltime_s.value_or(kLongestWalltimeS), kLongestWalltimeS);
    run.end_time = run.start_time + std::clamp<std::int64_t>(seconds_until(*start, stamp, calendar),
                                                             0, most_s + run.suspension.past_s);
    run.ended_by = EndedBy::kDeletion;
    end_suspension(run);
    run.outcome = Outcome::kCancelled;
    derive_usage(run);
  }
}

// So that a job whose E has come leaves no events behind. These may lie up to `before_s` before it.
void drop_ended(const std::vector<ParsedEvent>& events, std::int64_t before_s, const RunMap& ended,
                std::vector<std::size_t>& spent) {
  for (const ParsedEvent& event : events) {
    const auto beyond = ended.lower_bound({std::string(event.record.id), INT64_MAX, std::nullopt});
    if (beyond == ended.begin()) continue;
    const Run& last = std::prev(beyond)->second;
    const std::int64_t lead_s = last.end_time - event.record.stamp;
    if (last.job_id == event.record.id && last.digest && last.ended_by == EndedBy::kEnd &&
        -kDayS < lead_s && lead_s < before_s) {
      spent.push_back(event.index);
    }
  }
}

// After a release, E has the first phase's nodes and the last phase's walltime. Each u record ends
// a phase, c begins the next, and e ends the last.
void apply_phases(const std::vector<ParsedEvent>& events, Run& run) {
  derive_usage(run, OtherNodes::kMayBeMissed);
  std::vector<Run> phases;
  Run last = run;
  bool last_is_logged = false;
  for (const ParsedEvent& event : events) {
    if (!same_run(event.run, run)) continue;
    if (event.record.type == "u") phases.push_back(event.run);
    if (event.record.type == "e" || (event.record.type == "c" && !last_is_logged)) {
      last = event.run;
      last_is_logged = event.record.type == "e";
    }
  }
  if (phases.empty() && !last_is_logged) return;
  if (!last_is_logged) last.logged_walltime_s = run.logged_walltime_s;
  phases.push_back(last);

  sum_phases(phases, run);
}

}  // namespace

LoggedRuns apply_events(std::vector<Run> whole_runs, const std::vector<Event>& events,
                        const Calendar& calendar) {
  for (Run& run : whole_runs) run.diagnosis = diagnose(run, OtherNodes::kMayBeMissed);
  if (events.empty()) return {std::move(whole_runs)};
  if (whole_runs.empty() && is_reservation_record(parse_record(events.front().text).value()))
    return {.reservations = reservations_in(events, calendar)};
  SortedEvents sorted = sort_events(events);
  RunMap ended;
  for (const Run& run : whole_runs) add_or_replace(ended, run);
  std::vector<std::size_t> spent;
  add_cut_off_runs(sorted.cut_off, ended, spent);
  drop_ended_starts(sorted.starts, ended, spent);
  pair_reruns(sorted, calendar, ended);
  if (!sorted.phases.empty()) {
    for (auto& [identity, run] : ended) apply_phases(sorted.phases, run);
  }
  RunMap unended;
  for (const ParsedEvent& start : sorted.starts) {
    if (!start.paired && find_same_run(ended, start.run) == nullptr)
      add_or_replace(unended, start.run);
  }
  if (!unended.empty() && !sorted.changes.empty())
    apply_changes(sorted, calendar, unended.rbegin()->second);
  end_by_deletion(sorted, calendar, ended, unended);
  drop_ended(sorted.deletions, kDayS, ended, spent);
  if (unended.empty()) drop_ended(sorted.changes, kLongestWalltimeS, ended, spent);
  sorted = {};
  return {listed(std::move(ended)), listed(std::move(unended)), std::move(spent)};
}

}  // namespace jobmeter
