#pragma once

// What a run's life needs to know of the scheduler on this node. Every answer is looked up afresh.

#include <functional>

#include "mom_hook/cgroups/hierarchy.h"
#include "mom_hook/runs/run.h"

namespace jobmeter::node {

// Whether the scheduler had a job on this node at the moment that it was asked. Nothing if the node
// alone cannot tell.
using LiveJobs = std::function<std::optional<bool>(const std::string& job_id)>;

class Scheduler {
 public:
  virtual ~Scheduler() = default;

  // The daemon, which is never moved. A task that nobody has placed is in its cgroup.
  virtual std::optional<pid_t> daemon_pid() const = 0;
  virtual LiveJobs live_jobs() const = 0;

  // Whether the scheduler's server still has the job on this node. That may be slow and loads the
  // server, so it is asked only of a run that has long been idle, and that live_jobs() cannot
  // settle.
  virtual bool server_has_job(const Run& /*run*/) const { return false; }

  virtual std::set<std::string> gpus_of(const Run& run) const { return run.gpus; }

  // All the nodes that the job holds. Empty if that is unknown.
  virtual std::set<std::string> hosts_of(const Run& run) const = 0;

  // The job that a process says it works for. Its user may have chosen that.
  virtual std::optional<std::string> job_named_by(pid_t pid) const = 0;

  // The task that `asking` speaks for on the service's socket, if the scheduler started it.
  virtual std::optional<Process> task_of(const Process& asking) const = 0;

  // The job that the scheduler itself started `task` for. That overrules what the task says.
  virtual std::optional<std::string> job_of_task(const Process& /*task*/) const {
    return std::nullopt;
  }

  // Whether the scheduler is set up to have its tasks ask the service.
  virtual bool has_task_route() const = 0;

  // The scheduler's own cgroup for the job, if it exists.
  virtual std::optional<std::filesystem::path> job_cgroup(const Hierarchy& hierarchy,
                                                          const std::string& job_id) const = 0;

  // Whether it makes that cgroup, and moves each task there, only after our hook has run.
  virtual bool places_tasks_after_hooks() const { return false; }

  // Whether it removes that cgroup before the hook that closes the run, unless that is pinned.
  virtual bool needs_pins() const { return false; }

  // Removes what it would have removed but for a pin.
  virtual void remove_unpinned(const std::filesystem::path& /*cgroup*/) const {}

  // Whether it would lose sight of a process that left `cgroup`, even for one below.
  virtual bool tracks_by(const std::filesystem::path& /*cgroup*/) const { return false; }

  // Gaps that only this scheduler knows of. `closed_by` is as in the record.
  virtual std::set<std::string> gaps_at_closing(const Run& /*run*/,
                                                const std::string& /*closed_by*/) const {
    return {};
  }

  // The part of `cgroup` that is the scheduler's for the job, or that a site has named after it.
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
