#include "mom_hook/runs/count.h"

#include <algorithm>

namespace jobmeter::node {
namespace {

// A look at the job with `top`, a login's own daemons and the copying of output stay below this.
bool is_negligible(const Usage& usage) {
  return usage.outside_usec <= 500'000 + usage.cpu.total_usec / 100;
}

}  // namespace

Usage read_usage(const Run& run) {
  Usage usage{.cpu = run.ended_sessions,
              .doubtful_usec = run.ended_doubtful_usec,
              .outside_usec = run.outside_usec.value_or(0)};
  for (const Counter& counter : run.counters) {
    const std::optional<CpuTime> reading = read_cpu_time(counter.cgroup);
    usage.lost_a_cgroup |= !reading;
    const CpuTime used = reading.value_or(CpuTime{}) - counter.baseline;
    if (counter.kind == CounterKind::kDoubtfulSsh) {
      usage.doubtful_usec = usage.doubtful_usec.value_or(0) + used.total_usec;
    } else if (counter.kind == CounterKind::kVisitingSsh) {
      usage.outside_usec += used.total_usec;
    } else {
      usage.cpu = usage.cpu + used;
    }
    if (!counter.is_ssh()) usage.outside_ssh_usec += used.total_usec;
  }
  return usage;
}

NodeRecord make_record(const Config& config, const Run& run, const Usage& usage,
                       const std::optional<NodeRecord>& saved, std::string closed_by) {
  NodeRecord record{.job_id = run.job_id,
                    .host = config.names_host ? config.host : run.host.value_or(config.host),
                    .user = run.user,
                    .opened_ms = run.opened_ms,
                    .closed_ms = std::max(now_ms(), run.opened_ms),
                    .closed_by = std::move(closed_by),
                    .cpu_usec = usage.cpu.total_usec,
                    .cluster = config.cluster,
                    .run_count = run.run_count,
                    .user_usec = usage.cpu.user_usec,
                    .system_usec = usage.cpu.system_usec,
                    .ambiguous_usec = usage.doubtful_usec,
                    .gaps = {run.gaps.begin(), run.gaps.end()}};
  const bool went_backwards = saved && saved->cpu_usec > record.cpu_usec;
  if (went_backwards) {
    record.cpu_usec = saved->cpu_usec;
    record.user_usec = saved->user_usec;
    record.system_usec = saved->system_usec;
  }
  if (went_backwards || usage.lost_a_cgroup) add_record_gap(record, gap::kCgroupLost);
  if (!run.arriving.empty()) add_record_gap(record, gap::kLateCapture);
  if (usage.doubtful_usec) add_record_gap(record, gap::kAmbiguousSsh);
  if (!is_negligible(usage)) {
    add_record_gap(record, gap::kWorkOutsideJob);
    record.ambiguous_usec = record.ambiguous_usec.value_or(0) + usage.outside_usec;
  }
  // Launchers use ssh and the scheduler to reach other nodes. On one node they fork.
  if (!run.has_one_node) {
    if (!run.has_ssh_route) add_record_gap(record, gap::kNoSshRoute);
    if (run.task_route == TaskRoute::kNone) add_record_gap(record, gap::kNoTaskRoute);
  }
  return record;
}

void add_record_gap(NodeRecord& record, const std::string& gap) {
  const auto place = std::ranges::lower_bound(record.gaps, gap);
  if (place == record.gaps.end() || *place != gap) record.gaps.insert(place, gap);
}

}  // namespace jobmeter::node
