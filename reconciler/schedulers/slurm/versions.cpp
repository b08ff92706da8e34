#include "reconciler/schedulers/slurm/versions.h"

#include <algorithm>
#include <tuple>

#include "reconciler/figures/diagnosis.h"
#include "reconciler/schedulers/slurm/job_row.h"

namespace jobmeter {
namespace {

// What jobcomp gives as a job's TRES is what it asked for. It has no Elapsed, and so ranks lowest.
auto knowledge_of(const Run& run) {
  return std::tuple((run.flags & kSuspect) == 0, (run.flags & (kStartDerived | kEndDerived)) == 0,
                    run.logged_walltime_s, run.end_time, run.requested.size(),
                    std::tie(run.requested, run.core_count, run.user, run.account, run.queue));
}

template <typename T>
bool differ(const T& one, const T& other) {
  return one != T() && other != T() && one != other;
}

bool exports_conflict(const Run& one, const Run& other) {
  const bool ends_known = ((one.flags | other.flags) & kEndDerived) == 0;
  return one.user != other.user || (ends_known && one.end_time != other.end_time) ||
         differ(one.account, other.account) || differ(one.queue, other.queue) ||
         differ(one.core_count, other.core_count) || differ(one.node_count, other.node_count) ||
         differ(one.logged_walltime_s, other.logged_walltime_s);
}

void add_what_it_lacks(Run& run, const Run& other) {
  const auto fill = [&]<typename... T>(T Run::*... fields) {
    ((run.*fields = run.*fields == T() ? other.*fields : run.*fields), ...);
  };
  const auto raise = [&](auto... fields) {
    ((run.*fields = std::max(run.*fields, other.*fields)), ...);
  };
  fill(&Run::job_id_raw, &Run::group, &Run::account, &Run::queue, &Run::qos, &Run::submit_time,
       &Run::eligible_time, &Run::hosts, &Run::node_count, &Run::core_count, &Run::gpu_count,
       &Run::gpu_type, &Run::memory_bytes, &Run::logged_walltime_s, &Run::requested);
  if (std::tie(other.logged_cput_s, other.used) > std::tie(run.logged_cput_s, run.used))
    run.used = other.used;
  raise(&Run::job_name, &Run::requested_walltime_s, &Run::outcome, &Run::exit_status,
        &Run::launch_failed, &Run::logged_cput_s, &Run::logged_memory_bytes, &Run::logged_energy_j,
        &Run::launched_steps);
  follow_outcome(run);
}

}  // namespace

MergedRun merged_exports(const Run& stored, const Run& read) {
  if (read.reader > stored.reader && read.location == stored.location) return {read};
  const bool read_knows_more = !stored.digest || knowledge_of(read) > knowledge_of(stored);
  MergedRun result{read_knows_more ? read : stored};
  // A row that may be forged adds nothing to a sound one. A run that was pieced together is made
  // anew.
  if (!stored.digest || ((stored.flags ^ read.flags) & kSuspect) != 0) return result;
  Run& kept = result.kept;
  kept.flags |= stored.flags & kConflict;
  if (exports_conflict(stored, read)) {
    kept.flags |= kConflict;
    result.verdict = MergedRun::Verdict::kConflict;
  } else {
    add_what_it_lacks(kept, read_knows_more ? stored : read);
  }
  // `job` names the file that gave the CPU time.
  if (read.logged_cput_s > stored.logged_cput_s && kept.logged_cput_s == read.logged_cput_s)
    kept.location = read.location;
  kept.digest = content_digest(kept);
  settle(kept);
  return result;
}

}  // namespace jobmeter
