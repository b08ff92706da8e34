#include "mom_hook/schedulers/slurm/job_cgroups.h"

#include "mom_hook/cgroups/cgroup.h"
#include "mom_hook/cgroups/hierarchy.h"
#include "mom_hook/system/files.h"

namespace jobmeter::node {
namespace {

namespace fs = std::filesystem;

bool is_in_hierarchy(const fs::path& folder, int version) {
  return std::ranges::any_of(mounted_hierarchies(), [&](const Hierarchy& hierarchy) {
    return hierarchy.version == version && is_within(folder, hierarchy.mount_point);
  });
}

bool is_stepd_scope(const fs::path& folder) {
  return folder.filename().native().ends_with("slurmstepd.scope");
}

// Under v1 a pin makes Slurm's top folder if need be, so that it exists says nothing.
std::vector<fs::path> that_have_counted(const fs::path& pattern) {
  std::vector<fs::path> folders = files_matching(pattern);
  std::erase_if(folders, [](const fs::path& folder) {
    return read_cpu_time(folder).value_or(CpuTime{}).total_usec == 0;
  });
  return folders;
}

// Whether Slurm has turned out to use the other name for its top folder.
bool was_made_in_vain(const fs::path& top) {
  const char* other = top.filename() == "slurm" ? "slurm_*" : "slurm";
  return that_have_counted(top).empty() && !that_have_counted(top.parent_path() / other).empty();
}

}  // namespace

std::vector<fs::path> counting_folders(const fs::path& home, const SlurmConf& conf,
                                       const std::string& node) {
  const SlurmConf cgroup_conf(home / "cgroup.conf");
  std::error_code missing;
  const fs::path mount = cgroup_conf.last("cgroupmountpoint").value_or("/sys/fs/cgroup");
  const bool gathers = conf.lists("jobacctgathertype", "cgroup");

  // Under v1 only the gatherer uses cpuacct. It makes its folder for the node's first job.
  const fs::path cpuacct = fs::canonical(mount / "cpuacct", missing);
  if (!missing && is_in_hierarchy(cpuacct, 1)) {
    if (!gathers) return {};
    std::vector<fs::path> folders = {cpuacct / "slurm", cpuacct / ("slurm_" + node)};
    std::vector<fs::path> used = that_have_counted(folders[0]);
    std::ranges::copy(that_have_counted(folders[1]), std::back_inserter(used));
    return used.empty() ? folders : used;
  }
  // Under v2 every cgroup counts. slurmd has systemd make the scope as it starts.
  const bool tracks = !conf.last("proctracktype") || conf.lists("proctracktype", "cgroup");
  const fs::path slice =
      fs::canonical(mount / cgroup_conf.last("cgroupslice").value_or("system.slice"), missing);
  if (missing || !(gathers || tracks) || !is_in_hierarchy(slice, 2)) return {};
  std::vector<fs::path> scopes = files_matching(slice / (node + "_slurmstepd.scope"));
  std::ranges::copy(files_matching(slice / "slurmstepd.scope"), std::back_inserter(scopes));
  return scopes;
}

std::vector<fs::path> foreseen_job_cgroups(const fs::path& home, const SlurmConf& conf,
                                           const SlurmJob& job) {
  std::vector<fs::path> cgroups;
  for (const fs::path& folder : counting_folders(home, conf, job.node)) {
    cgroups.push_back((is_stepd_scope(folder) ? folder : folder / ("uid_" + job.uid)) /
                      ("job_" + job.id));
    // The Prolog is told the SLUID from 25.11 on, a release before cgroups are named by it.
    if (is_stepd_scope(folder) && job.sluid) cgroups.push_back(folder / *job.sluid);
  }
  return cgroups;
}

std::optional<fs::path> job_cgroup_holding(fs::path cgroup) {
  std::optional<fs::path> topmost;  // A job may name cgroups of its own as it likes.
  for (; cgroup.has_filename(); cgroup = cgroup.parent_path()) {
    const fs::path job = cgroup.parent_path();
    if (cgroup.filename().native().starts_with("step_") &&
        (job.filename().native().starts_with("job_") || is_stepd_scope(job.parent_path()))) {
      topmost = job;
    }
  }
  return topmost;
}

// A step that is starting makes these folders one by one, under this lock. Its own cgroups are
// never ours to remove, even if they are empty.
void remove_job_cgroup(const fs::path& cgroup) {
  const fs::path parent = cgroup.parent_path();
  if (!fs::exists(parent)) return;
  const bool has_users = parent.filename().native().starts_with("uid_");
  const FileLock guard(has_users ? parent.parent_path().parent_path() : parent,
                       std::chrono::milliseconds(100));
  rmdir(cgroup.c_str());
  if (!has_users) return;
  rmdir(parent.c_str());
  if (was_made_in_vain(parent.parent_path())) rmdir(parent.parent_path().c_str());
}

}  // namespace jobmeter::node
