#include "mom_hook/runs/sample.h"

#include <fmt/format.h>

#include <algorithm>

#include "mom_hook/runs/capture.h"
#include "mom_hook/runs/count.h"
#include "mom_hook/runs/lifecycle.h"
#include "mom_hook/runs/metering.h"
#include "mom_hook/runs/repair.h"
#include "mom_hook/runs/routes.h"
#include "mom_hook/runs/spool.h"
#include "mom_hook/runs/strays.h"
#include "mom_hook/system/log.h"

namespace jobmeter::node {
namespace {

void recover_after_reboot(const Config& config, const RunStore& earlier) {
  for (const ClosedRun& closed : earlier.closed_runs()) {
    if (closed.unwritten_record) spool(config, *closed.unwritten_record);
    earlier.erase_open(closed.key);
    earlier.erase_closed(closed.key);
  }
  // A run's own file is not synced and may be empty by now. Its name is enough.
  auto totals = earlier.saved_totals();
  for (const std::string& key : earlier.open_keys()) {
    if (const auto total = totals.find(key); total != totals.end() && total->second.cpu_usec > 0) {
      NodeRecord& record = total->second;
      record.closed_by = "reboot";
      ++record.closed_ms;  // So that it supersedes the running total in the shared folder.
      std::erase(record.gaps, gap::kStillRunning);
      add_record_gap(record, gap::kReboot);
      spool(config, to_json_line(record));
    } else {
      log_warning(
          fmt::format("run {} gets no record: the node went down before a sample found work", key));
    }
    earlier.erase_open(key);
  }
  earlier.erase_boot();
}

bool has_processes(const Run& run) {
  return (run.first_process && is_alive(*run.first_process)) ||
         std::ranges::any_of(run.counters, [](const Counter& counter) {
           return !processes_in(counter.cgroup).empty();
         });
}

// systemd, or a site's script, may take a job out of its cgroup.
bool has_left_its_cgroups(const Run& run) {
  const auto cgroup =
      run.first_process ? living_cgroup_of(hierarchy_of(run), *run.first_process) : std::nullopt;
  return cgroup && run.counter_of(*cgroup) == nullptr;
}

enum class Fate { kGoesOn, kHasGone, kLongIdle };

// Notes what has changed since the last look.
Fate review(const Config& config, Run& run, std::optional<bool> is_live,
            const RoutesInPlace& routes, const std::vector<Stray>& strays) {
  routes.drop_others_from(run);
  note_strays(run, strays);
  // The first process is moved a moment after the run is stored.
  constexpr std::int64_t kTimeToMoveMs = 3000;
  const std::int64_t now = now_ms();
  if (now - run.opened_ms > kTimeToMoveMs && has_left_its_cgroups(run)) {
    run.gaps.insert(gap::kLeftCgroup);
  }
  run.was_seen_live |= is_live.value_or(false);
  if (run.was_seen_live && is_live) {
    run.forgotten_since_ms.reset();
    return *is_live ? Fate::kGoesOn : Fate::kHasGone;
  }

  // The scheduler never listed the job, or cannot be asked. All there is to go by is that nothing
  // runs.
  if (has_processes(run)) {
    run.forgotten_since_ms.reset();
    return Fate::kGoesOn;
  }
  run.forgotten_since_ms = run.forgotten_since_ms.value_or(now);
  const std::chrono::milliseconds idle(now - *run.forgotten_since_ms);
  return idle < config.epilogue_wait ? Fate::kGoesOn : Fate::kLongIdle;
}

// A job may hold a node for days without using it, so the next question waits five times as long.
Fate ask_server_about(const Node& node, const Run& run) {
  const bool goes_on = node.scheduler->server_has_job(run);
  const std::chrono::milliseconds respite = 4 * node.config.epilogue_wait;
  node.store.update(run.key(), [&](Run& latest) {
    if (goes_on) {
      latest.forgotten_since_ms = now_ms() + respite.count();
    } else {
      latest.gaps.insert(gap::kNoEpilogue);
    }
  });
  return goes_on ? Fate::kGoesOn : Fate::kHasGone;
}

void review_open_runs(const Node& node) {
  const std::vector<Run> runs = node.store.open_runs();
  const LiveJobs live_jobs = node.scheduler->live_jobs();
  const RoutesInPlace routes(node);
  std::map<std::string, std::vector<Stray>> strays_by_user;
  for (const Run& run : runs) {
    attempt([&] {
      if (!strays_by_user.contains(run.user)) strays_by_user[run.user] = find_strays(node, run);
      const std::vector<Stray>& strays = strays_by_user[run.user];
      const std::optional<bool> is_live = live_jobs(run.job_id);
      Run reviewed = run;
      Fate fate = review(node.config, reviewed, is_live, routes, strays);
      if (reviewed != run) {
        node.store.update(run.key(), [&](Run& latest) {
          fate = review(node.config, latest, is_live, routes, strays);
        });
      }
      if (fate == Fate::kLongIdle) fate = ask_server_about(node, run);
      if (fate == Fate::kHasGone) close_run(node, run, "no_epilogue");
    });
  }
}

// Needs Lock::kSample.
void tidy(const Node& node) {
  for (const RunStore& earlier : node.store.earlier_boots()) {
    attempt([&] { recover_after_reboot(node.config, earlier); });
  }
  repair_damaged_runs(node);
  review_open_runs(node);
  attempt([&] { cap_spool(node.config); });
}

// Work that the count misses may be going on.
void doubt_idle_cores(NodeRecord& total) {
  if (has_gaps_so_far(total) && total.hardware.cpu_idle_s > 0) total.hardware.cpu_idle_s.reset();
}

// A first node that has counted nothing does not have the job in its cgroup yet, or never will.
// Another node may really be unused.
bool says_something(const Run& run, const NodeRecord& total) {
  return total.cpu_usec > 0 || (!run.on_first_node && total.hardware.cpu_idle_s > 0);
}

std::vector<NodeRecord> totals_of(const Node& node, const std::vector<Run>& runs) {
  const auto saved = node.store.saved_totals();
  std::vector<NodeRecord> totals;
  for (const Run& run : runs) {
    const auto found = saved.find(run.key());
    const auto last = found != saved.end() ? std::optional(found->second) : std::nullopt;
    NodeRecord record = make_record(node.config, run, read_usage(run), last, "running");
    add_record_gap(record, gap::kStillRunning);
    if (last) {
      const auto timeline = last->timeline ? parse_timeline(*last->timeline) : std::nullopt;
      put_in_record({.hardware = last->hardware, .timeline = timeline, .programs = last->programs},
                    record);
    }
    totals.push_back(std::move(record));
  }
  return totals;
}

}  // namespace

void take_sample(const Node& node) {
  const FileLock guard = node.store.lock(Lock::kSample, std::chrono::seconds(30));
  node.store.claim_tidying(std::chrono::seconds(0));
  finish_closed_runs(node);
  tidy(node);

  const std::vector<Run> runs = node.store.open_runs();
  std::vector<NodeRecord> totals = totals_of(node, runs);
  // A run that has closed meanwhile may have counted its leftovers, and would outbid its own
  // record.
  const std::vector<std::string> still_open = node.store.open_keys();
  const HardwareFigures figures = meter_sample(node, runs);
  std::string lines;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    NodeRecord& record = totals[i];
    const std::string key = runs[i].key();
    if (const auto found = figures.find(key); found != figures.end()) {
      put_in_record(found->second, record);
    }
    doubt_idle_cores(record);
    if (says_something(runs[i], record) && std::ranges::count(still_open, key) > 0) {
      lines += to_json_line(record) + '\n';
    }
  }
  attempt(
      [&] { HardwareMonitor(node.config.hardware, node.config.state_dir).export_metrics(totals); });
  if (read_file(node.store.totals_file()) != lines) {
    replace_file(node.store.totals_file(), lines, Sync::kYes);
  }
}

void tidy_after_hook(const Node& node) {
  finish_closed_runs(node);
  if (!node.store.claim_tidying(2 * node.config.sample_interval)) return;
  const FileLock guard = node.store.lock(Lock::kSample, std::chrono::milliseconds(200));
  tidy(node);
}

std::vector<NodeRecord> running_totals(const Node& node) {
  return totals_of(node, node.store.open_runs());
}

}  // namespace jobmeter::node
