#pragma once

// What a run's life needs to know of the scheduler on this node. Every answer is looked up afresh.

#include <functional>

#include "mom_hook/cgroups/hierarchy.h"
#include "mom_hook/runs/run.h"

namespace jobmeter::node {

// Whether the scheduler had a job on this node when live_jobs() was called. Nothing if the node
// alone cannot tell.
using LiveJobs = std::function<std::optional<bool>(const std::string& job_id)>;

class Scheduler {
 public:
  virtual ~Scheduler() = default;

  // The daemon, which is never moved. A task that nobody has placed is in its cgroup.
  virtual std::optional<pid_t> daemon_pid() const = 0;
  virtual LiveJobs live_jobs() const = 0;

  // Whether the scheduler's server still has the job on this node. Asking (with squeue, say) loads
  // the server, so call this only if live_jobs() cannot tell and the run has been idle for
  // `epilogue_wait_s`.
  virtual bool server_has_job(const Run& /*run*/) const { return false; }

  virtual std::set<std::string> gpus_of(const Run& run) const { return run.gpus; }

  // All the nodes that the job holds. Empty if that is unknown.
  virtual std::set<std::string> hosts_of(const Run& run) const = 0;

  // The job id in the process's environment, such as PBS_JOBID. The user can forge it.
  virtual std::optional<std::string> job_named_by(pid_t pid) const = 0;

  // The task that `asking` speaks for on the service's socket, if the scheduler started it.
  virtual std::optional<Process> task_of(const Process& asking) const = 0;

  // The job that the scheduler itself started `task` for. It overrules the job id in the task's
  // request.
  virtual std::optional<std::string> job_of_task(const Process& /*task*/) const {
    return std::nullopt;
  }

  // Whether the scheduler is set up to have its tasks ask the service.
  virtual bool has_task_route() const = 0;

  // The scheduler's own cgroup for the job, if it exists.
  virtual std::optional<std::filesystem::path> job_cgroup(const Hierarchy& hierarchy,
                                                          const std::string& job_id) const = 0;

  // Whether the scheduler makes the job's cgroup, and moves each task there, only after our hook
  // has run.
  virtual bool places_tasks_after_hooks() const { return false; }

  // Whether the scheduler removes the job's cgroup before the closing hook runs. See pins.h.
  virtual bool needs_pins() const { return false; }

  // Removes the cgroups that a pin kept the scheduler from removing.
  virtual void remove_unpinned(const std::filesystem::path& /*cgroup*/) const {}

  // Whether the scheduler would lose track of a process that moved from `cgroup` to a child of it.
  virtual bool tracks_by(const std::filesystem::path& /*cgroup*/) const { return false; }

  // Gaps that only this scheduler knows of. `closed_by` is as in the record.
  virtual std::set<std::string> gaps_at_closing(const Run& /*run*/,
                                                const std::string& /*closed_by*/) const {
    return {};
  }

  // The cgroup at or above `cgroup` that is the scheduler's for the job, or is named as the job.
  virtual std::optional<std::filesystem::path> job_cgroup_above(const Hierarchy& hierarchy,
                                                                std::filesystem::path cgroup,
                                                                const std::string& job_id) const {
    const auto known = job_cgroup(hierarchy, job_id);
    for (; cgroup != hierarchy.mount_point && cgroup.has_filename();
         cgroup = cgroup.parent_path()) {
      if (cgroup == known || cgroup.filename() == job_id) return cgroup;
    }
    return std::nullopt;
  }
};

}  // namespace jobmeter::node
