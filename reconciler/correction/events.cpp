#include "reconciler/correction/events.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "reconciler/correction/diagnosis.h"
#include "reconciler/correction/logged_run.h"

namespace jobmeter {
namespace {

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
};

// Each event was read without error before it was stored.
SortedEvents sort_events(const std::vector<Event>& events) {
  SortedEvents sorted;
  for (std::size_t i = 0; i < events.size(); ++i) {
    const Record record = parse_record(events[i].text).value();
    if (record.type == "R" && !ends_a_run(record)) {
      sorted.reruns.emplace(record.stamp, record.id);
    } else if (auto run = read_run(record, parse_job_fields(record.text))) {
      run->location = events[i].location;
      run->digest.reset();
      auto& list = record.type == "S"   ? sorted.starts
                   : ends_a_run(record) ? sorted.cut_off
                                        : sorted.phases;
      list.push_back({i, events[i].text, record, std::move(*run)});
    }
  }
  const auto in_time = [](const ParsedEvent& event) {
    return std::tie(event.record.stamp, event.run.start_time, event.run.run_count, event.text);
  };
  std::ranges::sort(sorted.starts, {}, in_time);
  std::ranges::sort(sorted.phases, {}, in_time);
  std::ranges::sort(sorted.cut_off, std::greater(), &ParsedEvent::text);  // The longer copy first.
  return sorted;
}

bool same_start(const Run& one, const Run& other) {
  return one.job_id == other.job_id && one.start_time == other.start_time;
}

// PBS writes no run count in S records.
bool same_run(const Run& one, const Run& other) {
  return same_start(one, other) &&
         (!one.run_count || !other.run_count || one.run_count == other.run_count);
}

void add_or_replace(std::vector<Run>& runs, Run run) {
  const auto rival = std::ranges::find_if(runs, [&](const Run& other) {
    return same_start(run, other) && run.run_count == other.run_count;
  });
  if (rival == runs.end()) {
    runs.push_back(std::move(run));
  } else if (outranks(run, *rival)) {
    *rival = std::move(run);
  }
}

// A record that was cut off may lack its run count, or some digits of it.
void add_cut_off_runs(const std::vector<ParsedEvent>& cut_off, LoggedRuns& logged) {
  for (const ParsedEvent& event : cut_off) {
    const auto fuller = std::ranges::find_if(logged.ended, [&](const Run& run) {
      return same_start(run, event.run) && run.ended_by == event.run.ended_by;
    });
    if (fuller == logged.ended.end()) {
      add_or_replace(logged.ended, event.run);
    } else {
      logged.spent.push_back(event.index);
    }
  }
}

void drop_ended_starts(std::vector<ParsedEvent>& starts, LoggedRuns& logged) {
  std::erase_if(starts, [&](const ParsedEvent& start) {
    const auto ended = std::ranges::find_if(
        logged.ended, [&](const Run& run) { return same_run(run, start.run); });
    if (ended != logged.ended.end() && ended->digest) logged.spent.push_back(start.index);
    return ended != logged.ended.end();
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
  ParsedEvent* earlier = nullptr;
  ParsedEvent* same_second = nullptr;
  for (ParsedEvent& start : starts) {
    if (start.run.job_id != job_id) continue;
    if (start.record.stamp < stamp) earlier = &start;
    if (start.record.stamp == stamp && same_second == nullptr) same_second = &start;
  }
  return earlier != nullptr && !earlier->paired ? earlier : same_second;
}

void pair_reruns(SortedEvents& events, const Calendar& calendar, LoggedRuns& logged) {
  for (const auto& [stamp, job_id] : events.reruns) {
    ParsedEvent* const start = start_before(events.starts, stamp, job_id);
    if (start == nullptr) continue;
    Run run = start->run;
    run.end_time = run.start_time + seconds_until(*start, stamp, calendar);
    // The S of a run that has its E is not kept, but that run still stands between the two.
    const auto started_between = [&](const Run& other) {
      return other.job_id == run.job_id && other.start_time < run.end_time &&
             std::tie(other.start_time, other.run_count) > std::tie(run.start_time, run.run_count);
    };
    if (run.end_time - run.start_time > kLongestWalltimeS ||
        std::ranges::any_of(logged.ended, started_between)) {
      continue;
    }
    start->paired = true;
    settle(run);
    add_or_replace(logged.ended, std::move(run));
  }
}

// After a release, E has the first phase's nodes and the last phase's walltime. Each u record ends
// a phase, c begins the next, and e ends the last.
void apply_phases(const std::vector<ParsedEvent>& events, Run& run) {
  settle(run);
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

  Run summed = run;
  summed.walltime_s = 0;
  summed.core_s = summed.gpu_s = 0;
  for (const Run& phase : phases) {
    const std::int64_t phase_s = phase.logged_walltime_s.value_or(-1);
    summed.walltime_s += phase_s;
    if (phase_s < 0 || summed.walltime_s > kLongestWalltimeS || !phase.core_count) return;
    *summed.core_s += phase_s * *phase.core_count;
    *summed.gpu_s += phase_s * phase.gpu_count.value_or(0);
  }
  summed.flags = (summed.flags & ~kWalltimeDerived) | kNodesReleased;
  summed.diagnosis = diagnose(summed);
  run = std::move(summed);
}

}  // namespace

LoggedRuns apply_events(std::vector<Run> whole_runs, const std::vector<Event>& events,
                        const Calendar& calendar) {
  LoggedRuns logged{std::move(whole_runs)};
  if (events.empty()) return logged;
  SortedEvents sorted = sort_events(events);
  add_cut_off_runs(sorted.cut_off, logged);
  drop_ended_starts(sorted.starts, logged);
  pair_reruns(sorted, calendar, logged);
  if (!sorted.phases.empty()) {
    for (Run& run : logged.ended) apply_phases(sorted.phases, run);
  }
  for (ParsedEvent& start : sorted.starts) {
    const auto known = [&](const Run& run) { return same_run(run, start.run); };
    if (!start.paired && std::ranges::none_of(logged.ended, known)) {
      add_or_replace(logged.unended, std::move(start.run));
    }
  }
  return logged;
}

}  // namespace jobmeter
