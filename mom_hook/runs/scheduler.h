#pragma once

// What a run's life needs to know of the scheduler on this node. Every answer is looked up afresh.

#include <functional>

#include "mom_hook/cgroups/hierarchy.h"
#include "mom_hook/runs/run.h"

namespace jobmeter::node {

// Whether the scheduler had a job on this node at the moment that it was asked. Nothing if it
// could not be asked.
using LiveJobs = std::function<std::optional<bool>(const std::string& job_id)>;

class Scheduler {
 public:
  virtual ~Scheduler() = default;

  // The daemon, which is never moved. A task that nobody has placed is in its cgroup.
  virtual std::optional<pid_t> daemon_pid() const = 0;
  virtual LiveJobs live_jobs() const = 0;
  virtual std::set<std::string> gpus_of(const std::string& job_id) const = 0;

  // All the nodes that the job holds. Empty if that is unknown.
  virtual std::set<std::string> hosts_of(const Run& run) const = 0;

  // The job that a process says it works for. Its user may have chosen that.
  virtual std::optional<std::string> job_named_by(pid_t pid) const = 0;

  // The task that `asking` speaks for on the service's socket, if the scheduler started it.
  virtual std::optional<Process> task_of(const Process& asking) const = 0;

  // Whether the scheduler is set up to have its tasks ask the service.
  virtual bool has_task_route() const = 0;

  // The scheduler's own cgroup for the job, if it exists.
  virtual std::optional<std::filesystem::path> job_cgroup(const Hierarchy& hierarchy,
                                                          const std::string& job_id) const = 0;

  // Whether it makes that cgroup, and moves each task there, only after our hook has run.
  virtual bool places_tasks_after_hooks() const { return false; }

  // Gaps that only this scheduler knows of. `closed_by` is as in the record.
  virtual std::set<std::string> gaps_at_closing(const Run& /*run*/,
                                                const std::string& /*closed_by*/) const {
    return {};
  }

  // The part of `cgroup` that is the scheduler's for the job, or that a site has named after it.
  std::optional<std::filesystem::path> job_cgroup_above(const Hierarchy& hierarchy,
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
