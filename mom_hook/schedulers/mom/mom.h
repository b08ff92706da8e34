#pragma once

// What Torque and PBS have from their common ancestor: the daemon, MOM, and the files that it
// keeps.

#include "mom_hook/config/config.h"
#include "mom_hook/runs/scheduler.h"

namespace jobmeter::node {

inline std::filesystem::path mom_priv(const Config& config) {
  return config.scheduler_home / "mom_priv";
}
inline std::filesystem::path mom_aux(const Config& config) { return config.scheduler_home / "aux"; }

std::optional<pid_t> mom_pid(const Config& config);

// "35[1].server" gives "35", `separator` and "1". "36.server" gives "36".
std::string job_number(std::string_view job_id, char separator);

std::set<std::string> hosts_in(const std::filesystem::path& node_file);

// False when the job has several nodes, and when that is unknown.
bool lists_one_node(const std::filesystem::path& node_file);

// The one of `names`, from mom_priv/jobs, that MOM keeps until the job has gone.
std::optional<std::string> find_job_file(const std::vector<std::string>& names,
                                         std::string_view job_id);

class Mom : public Scheduler {
 public:
  explicit Mom(Config config) : config_(std::move(config)) {}

  std::optional<pid_t> daemon_pid() const override;
  LiveJobs live_jobs() const override;
  std::set<std::string> hosts_of(const Run& run) const override;
  std::optional<std::string> job_named_by(pid_t pid) const override;
  std::optional<Process> task_of(const Process& asking) const override;
  std::optional<std::filesystem::path> job_cgroup(const Hierarchy& hierarchy,
                                                  const std::string& job_id) const override;

 protected:
  // Where, below a hierarchy's mount point, each release keeps the job's cgroup.
  virtual std::vector<std::string> cgroup_names(const std::string& job_id) const = 0;

  Config config_;
};

}  // namespace jobmeter::node
