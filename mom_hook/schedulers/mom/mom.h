#pragma once

// What can be learned of the scheduler's daemon, MOM, from the files and cgroups that it keeps.

#include "mom_hook/cgroups/hierarchy.h"
#include "mom_hook/config/config.h"

namespace jobmeter::node {

std::optional<pid_t> mom_pid(const Config& config);

// False when the job has several nodes, and when that is unknown.
bool lists_one_node(const std::filesystem::path& node_file);

// Whether one of `names`, from mom_priv/jobs, is the file that MOM keeps until the job has gone.
bool has_job_file(const std::vector<std::string>& names, std::string_view job_id);

// The cgroup that Torque or pbs_cgroups has made for the job, if it exists.
std::optional<std::filesystem::path> scheduler_cgroup(const Hierarchy& hierarchy,
                                                      const std::string& job_id);

// The part of `cgroup` that a scheduler or a site's script has named after the job.
std::optional<std::filesystem::path> named_after_job(const Hierarchy& hierarchy,
                                                     std::filesystem::path cgroup,
                                                     const std::string& job_id);

}  // namespace jobmeter::node
