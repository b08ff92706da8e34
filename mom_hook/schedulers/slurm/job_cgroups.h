#pragma once

// Slurm's own cgroups. A job's does not exist yet when the Prolog runs, so its name is foreseen:
//
//   v1   cpuacct/slurm/uid_USER/job_ID/step_*
//   v2   system.slice/slurmstepd.scope/job_ID/step_*, or from 26.05 the run's SLUID for job_ID
//
// A Slurm that is built for several slurmds, as Debian's is, has slurm_NODE and
// NODE_slurmstepd.scope.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "mom_hook/schedulers/slurm/slurm_conf.h"

namespace jobmeter::node {

struct SlurmJob {
  std::string id;
  std::string uid;
  std::string node;
  std::optional<std::string> sluid;
};

// The folders in which Slurm may count the CPU time of that node's jobs. None if Slurm counts no
// CPU time in cgroups. `node` may be the pattern "*".
std::vector<std::filesystem::path> counting_folders(const std::filesystem::path& home,
                                                    const SlurmConf& conf, const std::string& node);

// Slurm will use one of these at most.
std::vector<std::filesystem::path> foreseen_job_cgroups(const std::filesystem::path& home,
                                                        const SlurmConf& conf, const SlurmJob& job);

// The job's cgroup above a step's: ".../job_7" for ".../job_7/step_0/user".
std::optional<std::filesystem::path> job_cgroup_holding(std::filesystem::path cgroup);

// Removes a job's cgroup if it is empty, and under v1 its user's too. Throws if Slurm is busy
// there.
void remove_job_cgroup(const std::filesystem::path& cgroup);

}  // namespace jobmeter::node
