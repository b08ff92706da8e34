#include "reconciler/schedulers/slurm/versions.h"

#include <algorithm>
#include <tuple>

#include "reconciler/figures/diagnosis.h"
#include "reconciler/schedulers/slurm/job_row.h"
#include "reconciler/schedulers/slurm/piece.h"

namespace jobmeter {
namespace {

bool was_asked(const Run& run) { return run.provenance == Provenance::kAsked; }

// What jobcomp gives as a job's TRES is what it asked for. It has no Elapsed, and so ranks lowest.
auto knowledge_of(const Run& run) {
  return std::tuple((run.flags & kSuspect) == 0, was_asked(run),
                    (run.flags & (kStartDerived | kEndDerived)) == 0, run.end_time - run.start_time,
                    run.logged_walltime_s, run.requested.size(), run.end_time,
                    std::tie(run.requested, run.core_count, run.user, run.account, run.queue));
}

template <typename T>
bool differ(const T& one, const T& other) {
  return one != T() && other != T() && one != other;
}

}  // namespace

bool knows_more(const Run& one, const Run& other) {
  return knowledge_of(one) > knowledge_of(other);
}

bool differ_in_size(const Run& one, const Run& other) {
  return one.user != other.user || differ(one.account, other.account) ||
         differ(one.queue, other.queue) || differ(one.core_count, other.core_count) ||
         differ(one.node_count, other.node_count);
}

bool exports_conflict(const Run& one, const Run& other) {
  if (differ_in_size(one, other)) return true;
  if (one.end_time == other.end_time || ((one.flags | other.flags) & kEndDerived) != 0)
    return differ(one.logged_walltime_s, other.logged_walltime_s);
  return differ(one.submit_time, other.submit_time) ||
         !may_be_cut_at(std::min(one.end_time, other.end_time));
}

void add_what_it_lacks(Run& run, const Run& other) {
  const auto fill = [&]<typename... T>(T Run::*... fields) {
    ((run.*fields = run.*fields == T() ? other.*fields : run.*fields), ...);
  };
  const auto raise = [&](auto... fields) {
    ((run.*fields = std::max(run.*fields, other.*fields)), ...);
  };
  if (run.job_id_raw.empty() && !other.job_id_raw.empty()) run.job_id = other.job_id;
  fill(&Run::job_id_raw, &Run::group, &Run::account, &Run::queue, &Run::qos, &Run::reservation,
       &Run::submit_time, &Run::eligible_time, &Run::hosts, &Run::node_count, &Run::core_count,
       &Run::gpu_count, &Run::gpu_type, &Run::memory_bytes, &Run::requested);
  if (run.start_time == other.start_time && run.end_time == other.end_time) {
    fill(&Run::logged_walltime_s);
    // Its local times were read rightly.
    if (run.provenance == Provenance::kFileInLocalTime && other.provenance == Provenance::kFile)
      run.provenance = Provenance::kFile;
  }
  if (std::tie(other.logged_cput_s, other.used) > std::tie(run.logged_cput_s, run.used))
    run.used = other.used;
  raise(&Run::launch_failed, &Run::logged_cput_s, &Run::logged_memory_bytes, &Run::logged_energy_j,
        &Run::launched_steps);
  if (was_asked(run)) return;
  raise(&Run::job_name, &Run::requested_walltime_s, &Run::outcome, &Run::exit_status);
  follow_outcome(run);
}

MergedRun merged_exports(const Run& stored, const Run& read) {
  const bool both_asked = was_asked(stored) && was_asked(read);
  if (!was_asked(stored) && read.reader > stored.reader && read.location == stored.location)
    return {read};
  // With another Submit it is another row: one that ended in the second in which it started.
  const bool is_revised = both_asked && !differ(stored.submit_time, read.submit_time);
  const bool read_stands = !stored.digest || is_revised || knows_more(read, stored);
  MergedRun result{read_stands ? read : stored};
  // A row that may be forged adds nothing to a sound one. A run that was pieced together is made
  // anew.
  if (!stored.digest || ((stored.flags ^ read.flags) & kSuspect) != 0) return result;
  Run& kept = result.kept;
  const bool conflicts = !is_revised && exports_conflict(stored, read);
  if (!conflicts) add_what_it_lacks(kept, read_stands ? stored : read);
  // An answer with more steps may show that one of them never reported its CPU time.
  const Run& fuller = read.launched_steps > stored.launched_steps ? read : stored;
  if (is_revised && read.launched_steps != stored.launched_steps && !fuller.logged_cput_s)
    std::tie(kept.logged_cput_s, kept.used) = std::tie(fuller.logged_cput_s, fuller.used);
  if (was_asked(kept)) {
    kept.flags &= ~(kConflict | kUnsettled);
    if (both_asked) kept.location = stored.location;
  } else {
    kept.flags |= stored.flags & (kConflict | kUnsettled);
    if (conflicts) {
      kept.flags |= kConflict;
      result.verdict = MergedRun::Verdict::kConflict;
    }
    // `job` names the file that gave the CPU time.
    if (read.logged_cput_s > stored.logged_cput_s && kept.logged_cput_s == read.logged_cput_s)
      kept.location = read.location;
  }
  kept.digest = content_digest(kept);
  derive_usage(kept);
  return result;
}

}  // namespace jobmeter
