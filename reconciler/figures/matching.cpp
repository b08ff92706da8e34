#include "reconciler/figures/matching.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "reconciler/figures/diagnosis.h"
#include "reconciler/figures/versions.h"
#include "reconciler/model/hosts.h"

namespace jobmeter {
namespace {

using Records = std::vector<const SpooledRecord*>;

constexpr std::int64_t kSkewMs = kClockSkewS * 1000;

struct Candidate {
  MatchedRun match;
  bool ended = false;
  std::int64_t start_ms = 0;
  std::int64_t end_ms = 0;  // For a run without an end, the job's next start.
};

bool outlasts_its_times(const Run& run) {
  constexpr std::int64_t kRoundingS = 10;
  return run.walltime_s > run.end_time - run.start_time + kRoundingS;
}

std::int64_t end_ms_of(const Run& run) {
  return (std::max(run.start_time, run.end_time) + 1) * 1000;
}

std::vector<Candidate> list_candidates(std::vector<Run> ended, std::vector<Run> unended) {
  std::vector<Candidate> candidates;
  candidates.reserve(ended.size() + unended.size());
  for (std::vector<Run>* runs : {&ended, &unended}) {
    for (Run& run : *runs) {
      const std::int64_t start_ms = run.start_time * 1000;
      const std::int64_t end_ms = end_ms_of(run);
      candidates.push_back({{{}, std::move(run)}, runs == &ended, start_ms, end_ms});
    }
  }
  const auto in_time = [](const Candidate& candidate) {
    const Run& run = candidate.match.run;
    return std::tie(run.start_time, run.run_count, run.job_id);
  };
  if (!std::ranges::is_sorted(candidates, {}, in_time)) std::ranges::sort(candidates, {}, in_time);
  // A job restarted from a checkpoint has one E: the later start, and the usage of both parts.
  for (std::size_t i = 1; i < candidates.size(); ++i) {
    if (candidates[i - 1].ended || !outlasts_its_times(candidates[i].match.run)) continue;
    candidates[i].start_ms = candidates[i - 1].start_ms;
    candidates.erase(candidates.begin() + static_cast<std::ptrdiff_t>(--i));
  }
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (candidates[i].ended) continue;
    candidates[i].end_ms =
        i + 1 < candidates.size() ? candidates[i + 1].start_ms + 1000 : INT64_MAX;
  }
  return candidates;
}

bool overlaps(const NodeRecord& record, std::int64_t start_ms, std::int64_t end_ms) {
  return record.opened_ms <= end_ms + kSkewMs &&
         std::max(record.opened_ms, record.closed_ms) >= start_ms - kSkewMs;
}

bool within_reach(const NodeRecord& record, const Candidate& candidate) {
  if (!same_but_for_domain(record.job_id, id_on_nodes(candidate.match.run))) return false;
  if (!candidate.ended) return std::abs(record.opened_ms - candidate.start_ms) <= kSkewMs;
  return overlaps(record, candidate.start_ms, candidate.end_ms);
}

// Quick reruns can lie closer together than the clocks. If a host has one record for each of its
// runs, all shifted alike, that shift is its clock's.
std::int64_t clock_offset_ms(const Records& records, const std::vector<Candidate*>& runs) {
  constexpr std::int64_t kToleranceMs = 5'000;
  if (records.size() != runs.size() || runs.size() < 2) return 0;
  std::vector<std::int64_t> shifts;
  shifts.reserve(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    shifts.push_back(records[i]->record.opened_ms - runs[i]->start_ms);
  }
  const auto [least, most] = std::ranges::minmax(shifts);
  return most - least <= kToleranceMs ? least : 0;
}

// Lower is nearer. A record opens just after its run starts, and closes by the time that it ends.
auto distance(const NodeRecord& record, std::int64_t offset_ms, const Candidate& candidate) {
  const std::optional<std::int64_t> run_count = candidate.match.run.run_count;
  const bool other_count = record.run_count && run_count && record.run_count != run_count;
  const std::int64_t opened_ms = record.opened_ms - offset_ms;
  const std::int64_t closed_ms = record.closed_ms - offset_ms;
  const std::int64_t overhang_ms = closed_ms - std::min(closed_ms, candidate.end_ms);
  return std::tuple(other_count, std::abs(opened_ms - candidate.start_ms) + overhang_ms,
                    !candidate.ended, candidate.ended ? std::abs(closed_ms - candidate.end_ms) : 0);
}

// By host, in order of time. A record that came under both names of its host counts once.
std::map<std::string, Records> group_by_host(const std::vector<SpooledRecord>& records) {
  Records sorted;
  for (const SpooledRecord& record : records) sorted.push_back(&record);
  std::ranges::sort(sorted, {}, [](const SpooledRecord* spooled) {
    const NodeRecord& record = spooled->record;
    return std::tuple(record.opened_ms, -record.cpu_usec, std::tie(record.host, record.job_id));
  });
  std::map<std::string, Records> groups;
  for (const SpooledRecord* spooled : sorted) {
    const NodeRecord& record = spooled->record;
    Records& group = groups[short_host_name(record.host)];
    const NodeRecord* const previous = group.empty() ? nullptr : &group.back()->record;
    const bool repeat = previous != nullptr && previous->opened_ms == record.opened_ms &&
                        same_but_for_domain(previous->host, record.host) &&
                        same_but_for_domain(previous->job_id, record.job_id);
    if (!repeat) group.push_back(spooled);
    if (repeat && supersedes(record, *previous)) group.back() = spooled;
  }
  return groups;
}

// Runs of one job do not overlap, so a record's own is among those that started around it.
std::vector<Candidate*> runs_within_reach(const NodeRecord& record, std::int64_t offset_ms,
                                          const std::vector<Candidate*>& runs) {
  constexpr std::ptrdiff_t kNeighbours = 32;
  const auto next =
      std::ranges::lower_bound(runs, record.opened_ms - offset_ms, {}, &Candidate::start_ms);
  std::vector<Candidate*> near(next - std::min(kNeighbours, next - runs.begin()),
                               next + std::min(kNeighbours, runs.end() - next));
  std::erase_if(near, [&](const Candidate* run) { return !within_reach(record, *run); });
  return near;
}

// False if the record is near no run at all.
bool assign_record(const SpooledRecord& spooled, std::int64_t offset_ms,
                   const std::vector<Candidate*>& runs_on_host,
                   const std::vector<Candidate*>& all_runs) {
  const NodeRecord& record = spooled.record;
  if (const auto near = runs_within_reach(record, offset_ms, runs_on_host); !near.empty()) {
    const auto how_far = [&](const Candidate* run) { return distance(record, offset_ms, *run); };
    std::ranges::min(near, {}, how_far)->match.records.push_back(&spooled);
    return true;
  }
  for (Candidate* run : runs_within_reach(record, 0, all_runs)) {
    if (record.closed_ms > run->start_ms + 1000 && record.opened_ms < run->end_ms - 1000) {
      run->match.has_stray_record = true;
      return true;
    }
  }
  return false;
}

// Returns the records that are near no run at all.
Records assign(const std::vector<SpooledRecord>& records, std::vector<Candidate>& candidates) {
  std::vector<Candidate*> all_runs;
  std::vector<HostList> hosts;
  for (Candidate& candidate : candidates) {
    all_runs.push_back(&candidate);
    hosts.emplace_back(candidate.match.run.hosts);
  }
  std::map<std::string_view, std::vector<Candidate*>> runs_by_host;
  const auto runs_on = [&](const std::string& host) -> const std::vector<Candidate*>& {
    const auto [place, is_new] = runs_by_host.try_emplace(host);
    for (std::size_t i = 0; is_new && i < candidates.size(); ++i) {
      if (hosts[i].all().empty() || hosts[i].find(host)) place->second.push_back(&candidates[i]);
    }
    return place->second;
  };

  Records unclaimed;
  for (const auto& [name, group] : group_by_host(records)) {
    const std::int64_t offset_ms = clock_offset_ms(group, runs_on(group.front()->record.host));
    for (const SpooledRecord* spooled : group) {
      if (!assign_record(*spooled, offset_ms, runs_on(spooled->record.host), all_runs)) {
        unclaimed.push_back(spooled);
      }
    }
  }
  return unclaimed;
}

// Records that overlap in time, each from another host, are one run.
std::vector<MatchedRun> runs_of_records_alone(Records records) {
  std::ranges::sort(records, {}, [](const SpooledRecord* spooled) {
    return std::tie(spooled->record.job_id, spooled->record.opened_ms, spooled->record.host);
  });
  std::vector<MatchedRun> runs;
  std::set<std::string_view> hosts;
  std::int64_t closed_ms = 0;
  for (const SpooledRecord* spooled : records) {
    const NodeRecord& record = spooled->record;
    const std::int64_t start_time = record.opened_ms / 1000;
    const bool joins = !runs.empty() && runs.back().run.job_id == record.job_id &&
                       (start_time == runs.back().run.start_time ||
                        (record.opened_ms <= closed_ms && !hosts.contains(record.host)));
    if (!joins) {
      Run& run = runs.emplace_back().run;
      run.job_id = record.job_id;
      run.run_count = record.run_count > 0 ? record.run_count : std::nullopt;
      run.user = record.user;
      run.start_time = start_time;
      run.location = spooled->location;
      hosts.clear();
      closed_ms = 0;
    }
    hosts.insert(record.host);
    closed_ms = std::max(closed_ms, record.closed_ms);
    runs.back().records.push_back(spooled);
    runs.back().run.node_count = static_cast<std::int64_t>(hosts.size());
  }
  return runs;
}

// False while every node still has the run open.
bool end_by_records(MatchedRun& match) {
  Run& run = match.run;
  run.ended_by = EndedBy::kNode;
  run.outcome.reset();
  run.finished = false;
  run.end_time = run.start_time;
  bool closed = false;
  for (const SpooledRecord* spooled : match.records) {
    run.end_time = std::max({run.end_time, run.start_time, spooled->record.closed_ms / 1000});
    closed = closed || !is_running_total(spooled->record);
  }
  end_suspension(run);
  derive_usage(run);
  return closed;
}

// It shows that a running job leaves a node idle. Of a run that has ended it says nothing.
bool is_empty_total(const SpooledRecord* spooled) {
  return is_running_total(spooled->record) && spooled->record.cpu_usec == 0;
}

}  // namespace

bool is_running_total(const NodeRecord& record) { return record.closed_by == "running"; }

std::vector<MatchedRun> match_records(std::vector<Run> ended, std::vector<Run> unended,
                                      const std::vector<SpooledRecord>& records) {
  std::vector<Candidate> candidates = list_candidates(std::move(ended), std::move(unended));
  Records unclaimed = records.empty() ? Records() : assign(records, candidates);
  std::vector<MatchedRun> runs;
  runs.reserve(candidates.size());
  std::erase_if(unclaimed, is_empty_total);
  for (Candidate& candidate : candidates) {
    std::erase_if(candidate.match.records, is_empty_total);
    const Run logged = candidate.ended ? Run() : candidate.match.run;
    if (candidate.ended || end_by_records(candidate.match)) {
      runs.push_back(std::move(candidate.match));
    } else if (logged.ended_by == EndedBy::kDeletion) {
      runs.emplace_back(std::move(candidate.match)).run = logged;
    }
  }
  if (unclaimed.empty()) return runs;
  std::map<std::pair<std::string, std::int64_t>, std::size_t> by_start;
  for (std::size_t i = 0; i < runs.size(); ++i)
    by_start[{id_on_nodes(runs[i].run), runs[i].run.start_time}] = i;
  for (MatchedRun& match : runs_of_records_alone(std::move(unclaimed))) {
    const auto logged = by_start.find({match.run.job_id, match.run.start_time});
    if (logged != by_start.end()) {
      runs[logged->second].has_stray_record = true;
    } else if (end_by_records(match)) {
      runs.push_back(std::move(match));
    }
  }
  return runs;
}

std::optional<Match> plain_match(const Run& run, std::vector<const SpooledRecord*> records) {
  const HostList hosts(run.hosts);
  std::set<std::string> names;
  for (const SpooledRecord* spooled : records) {
    const NodeRecord& record = spooled->record;
    if (is_empty_total(spooled) || !same_but_for_domain(record.job_id, id_on_nodes(run)) ||
        !hosts.find(record.host) || !overlaps(record, run.start_time * 1000, end_ms_of(run)) ||
        (records.size() > 1 && !names.insert(short_host_name(record.host)).second))
      return std::nullopt;
  }
  return Match{std::move(records)};
}

const Run* still_running(const std::vector<Run>& unended, const std::vector<MatchedRun>& ended) {
  if (unended.empty()) return nullptr;
  const auto start_of = [](const Run& run) { return std::pair(run.start_time, run.run_count); };
  const Run& last = *std::ranges::max_element(unended, {}, start_of);
  const auto is_as_late = [&](const MatchedRun& one) {
    return start_of(one.run) >= start_of(last);
  };
  return std::ranges::any_of(ended, is_as_late) ? nullptr : &last;
}

std::optional<std::int64_t> due_time_of(const Run& running,
                                        std::span<const SpooledRecord> records) {
  if (!running.requested_walltime_s || running.suspension.after_running_s) return std::nullopt;
  std::int64_t due = running.start_time + running.suspension.past_s + *running.requested_walltime_s;
  for (const SpooledRecord& one : records) {
    if (is_running_total(one.record) && one.record.opened_ms >= records_from_ms(running.start_time))
      due = std::max(due, one.record.closed_ms / 1000);
  }
  return due;
}

}  // namespace jobmeter
