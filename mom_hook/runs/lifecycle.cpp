#include "mom_hook/runs/lifecycle.h"

#include <fmt/format.h>

#include <algorithm>

#include "mom_hook/protocol/client.h"
#include "mom_hook/runs/capture.h"
#include "mom_hook/runs/count.h"
#include "mom_hook/runs/leftovers.h"
#include "mom_hook/runs/metering.h"
#include "mom_hook/runs/pins.h"
#include "mom_hook/runs/routes.h"
#include "mom_hook/runs/spool.h"
#include "mom_hook/runs/strays.h"
#include "mom_hook/system/log.h"

namespace jobmeter::node {
namespace {

namespace fs = std::filesystem;

// No shell starts in less. A first node that counted less never had the job in its cgroup.
constexpr std::int64_t kLeastJobUsec = 500;

// A run whose count is final, and whose record awaits its hardware figures.
struct Closing {
  Run run;
  std::optional<NodeRecord> record;  // Nothing if nothing was measured: unknown is not zero.
  std::optional<NodeRecord> saved_total;
  ClosedRun closed;
};

ClosedRun closed_form(const Run& run, const std::optional<NodeRecord>& record) {
  ClosedRun closed{.key = run.key(), .user = run.user, .pinned = run.pinned};
  if (record) closed.unwritten_record = to_json_line(*record);
  if (const auto self = find_process(getpid())) closed.closer = self->id;
  for (const Counter& counter : run.counters) {
    const auto used = read_cpu_time(counter.cgroup);
    if (used && counter.kind != CounterKind::kScheduler) {
      closed.leftovers[counter.cgroup] = used->total_usec;
    }
  }
  return closed;
}

std::optional<NodeRecord> final_record(const Config& config, const Closing& closing,
                                       const std::string& closed_by) {
  const Usage usage = read_usage(closing.run);
  NodeRecord record = make_record(config, closing.run, usage, closing.saved_total, closed_by);
  const bool missed_job = closing.run.on_first_node && usage.outside_ssh_usec < kLeastJobUsec;
  if (missed_job && !usage.lost_a_cgroup) add_record_gap(record, gap::kJobNotCaptured);
  if (record.cpu_usec > 0 || !(missed_job || usage.lost_a_cgroup)) return record;
  log_warning(fmt::format("job {} gets no record: none of its work was counted", record.job_id));
  return std::nullopt;
}

// Gaps that take a look outside the state folder, and so are found before the lock is taken.
std::set<std::string> gaps_at_closing(const Node& node, const Run& run,
                                      const std::string& closed_by) {
  std::set<std::string> gaps = node.scheduler->gaps_at_closing(run, closed_by);
  if (run.task_route == TaskRoute::kService &&
      !service_answers(node.config.socket, node.config.deadline_factor)) {
    gaps.insert(gap::kServiceDown);
  }
  return gaps;
}

std::optional<Closing> stop_counting(const Node& node, const Run& run,
                                     const std::string& closed_by) {
  std::set<std::string> gaps = gaps_at_closing(node, run, closed_by);
  const RoutesInPlace routes(node);
  const std::vector<Stray> strays = find_strays(node, run);
  const std::optional<NodeRecord> saved_total = node.store.saved_total(run);
  const FileLock guard = node.store.lock(Lock::kRuns);
  note_leftover_work(node.store, run.user);
  const std::optional<Run> latest = node.store.find(run.key());
  if (!latest || node.store.find_closed(run.key())) return std::nullopt;

  Closing closing{.run = *latest, .saved_total = saved_total};
  closing.run.gaps.merge(gaps);
  routes.drop_others_from(closing.run);
  note_strays(closing.run, strays);
  closing.record = final_record(node.config, closing, closed_by);
  closing.closed = closed_form(closing.run, closing.record);
  const bool stored = attempt([&] { node.store.save(closing.closed); });
  // A run that cannot be taken off the list would get another record at every sample.
  if (!stored && closed_by != "epilogue") return std::nullopt;
  // Whatever else could not be saved during the run is unknown too.
  if (!stored && closing.record) add_record_gap(*closing.record, gap::kStateUnwritable);
  attempt([&] { node.store.erase_open(run.key()); });
  return closing;
}

// Needs Lock::kRuns.
void clear_away(const Node& node, ClosedRun closed) {
  const RunStore& store = node.store;
  const std::optional<ClosedRun> stored = store.find_closed(closed.key);
  std::erase_if(closed.leftovers, [&](const auto& leftover) {
    return retire_cgroup(store, closed.user, leftover.first);
  });
  std::erase_if(closed.pinned, [&](const std::string& cgroup) {
    return unpin(*node.scheduler, cgroup, closed.key);
  });
  store.erase_open(closed.key);
  if (closed.leftovers.empty() && closed.pinned.empty() && !closed.unwritten_record) {
    store.erase_closed(closed.key);
  } else if (closed != stored) {
    store.save(closed);
  }
}

void write_and_clear_away(const Node& node, ClosedRun closed) {
  if (closed.unwritten_record && attempt([&] { spool(node.config, *closed.unwritten_record); })) {
    closed.unwritten_record.reset();
  }
  closed.closer = {};
  const FileLock guard = node.store.lock(Lock::kRuns);
  if (const auto stored = node.store.find_closed(closed.key)) closed.leftovers = stored->leftovers;
  clear_away(node, closed);
}

// The scheduler has given the path of its cgroup to the job's next run. A pinned one is still the
// same cgroup.
void disown_scheduler_cgroup(Run& run) {
  const auto is_theirs = [&](const Counter& c) {
    return c.kind == CounterKind::kScheduler && !run.pinned.contains(c.cgroup);
  };
  if (std::erase_if(run.counters, is_theirs) > 0) run.gaps.insert(gap::kCgroupLost);
}

void store_new_run(const Node& node, const Run& run) {
  const FileLock guard = node.store.lock(Lock::kRuns);
  note_leftover_work(node.store, run.user);  // What they did until now is not this run's.
  node.store.save(run);
  if (run.counters[0].kind == CounterKind::kJob) fs::create_directories(run.counters[0].cgroup);
  for (const std::string& cgroup : run.pinned) attempt([&] { pin(cgroup, run.key()); });
}

}  // namespace

Run open_run(const Node& node, Run run, const std::function<bool()>& has_job_started) {
  const std::optional<Run> earlier = node.store.run_of_job(run.job_id);
  run.opened_ms = now_ms();
  if (earlier && earlier->opened_ms == run.opened_ms) ++run.opened_ms;
  run.uid = uid_of_user(run.user);
  run.was_seen_live = node.scheduler->live_jobs()(run.job_id).value_or(false);
  choose_first_counter(node, run);
  run.strays = find_strays(node, run);
  if (run.first_process) run.arriving = {run.first_process->pid};
  store_new_run(node, run);

  if (run.first_process) {
    const bool captured = attempt([&] { capture(node, run, *run.first_process); });
    const char* late = has_job_started() ? gap::kLateCapture : nullptr;
    node.store.update(run.key(), [&](Run& latest) {
      latest.note_arrival(run.first_process->pid, captured ? late : gap::kJobNotCaptured);
    });
  } else if (has_job_started()) {
    node.store.update(run.key(), [](Run& latest) { latest.gaps.insert(gap::kLateCapture); });
  }
  if (earlier) {
    attempt([&] {
      node.store.update(earlier->key(), disown_scheduler_cgroup);
      close_run(node, *earlier, "next_run");
    });
  }
  meter_opening(node, run);
  return run;
}

void close_run(const Node& node, const Run& run, const std::string& closed_by) {
  std::optional<Closing> closing = stop_counting(node, run, closed_by);
  if (!closing) return;
  const std::optional<RunFigures> figures = meter_closing(node, closing->run);
  if (auto& record = closing->record) {
    if (figures) put_in_record(*figures, *record);
    closing->closed.unwritten_record = to_json_line(*record);
    log_info(fmt::format("job {} used {:.2f} CPU seconds here; gaps: [{}]", run.job_id,
                         static_cast<double>(record->cpu_usec) / 1e6,
                         fmt::join(record->gaps, ", ")));
  }
  write_and_clear_away(node, closing->closed);
}

void finish_closed_runs(const Node& node) {
  const std::optional<Process> self = find_process(getpid());
  for (const ClosedRun& seen : node.store.closed_runs()) {
    if (!self || (seen.closer != self->id && is_alive(seen.closer))) continue;
    attempt([&] {
      std::optional<ClosedRun> closed;
      {
        const FileLock guard = node.store.lock(Lock::kRuns);
        note_leftover_work(node.store, seen.user);
        closed = node.store.find_closed(seen.key);
        if (!closed || closed->closer != seen.closer) return;
        if (!closed->unwritten_record) return clear_away(node, *closed);
        closed->closer = self->id;
        attempt([&] { node.store.save(*closed); });
      }
      write_and_clear_away(node, *closed);
    });
  }
}

}  // namespace jobmeter::node
