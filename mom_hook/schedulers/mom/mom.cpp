#include "mom_hook/schedulers/mom/mom.h"

#include <algorithm>

#include "mom_hook/system/files.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node {

namespace fs = std::filesystem;

std::string job_number(std::string_view job_id, char separator) {
  std::string number(job_id.substr(0, job_id.find('.')));
  std::ranges::replace(number, '[', separator);
  std::erase(number, ']');
  return number;
}

std::optional<pid_t> mom_pid(const Config& config) {
  const std::string text = read_file(mom_priv(config) / "mom.lock").value_or("");
  const auto pid = to_integer(std::string_view(text).substr(0, text.find('\n')));
  return pid && *pid > 0 ? std::optional(static_cast<pid_t>(*pid)) : std::nullopt;
}

std::set<std::string> hosts_in(const fs::path& node_file) {
  const std::string text = read_file(node_file).value_or("");
  const auto hosts = split_lines(trimmed(text));
  return {hosts.begin(), hosts.end()};
}

bool lists_one_node(const fs::path& node_file) { return hosts_in(node_file).size() == 1; }

// MOM may shorten the server's name, and Torque spells an array's brackets as a dash.
std::optional<std::string> find_job_file(const std::vector<std::string>& names,
                                         std::string_view job_id) {
  const std::string as_given = std::string(job_id.substr(0, job_id.find('.'))) + '.';
  const std::string with_dash = job_number(job_id, '-') + '.';
  const auto found = std::ranges::find_if(names, [&](const std::string& name) {
    return name.ends_with(".JB") && (name.starts_with(as_given) || name.starts_with(with_dash));
  });
  return found != names.end() ? std::optional(*found) : std::nullopt;
}

std::optional<pid_t> Mom::daemon_pid() const { return mom_pid(config_); }

LiveJobs Mom::live_jobs() const {
  return [names = list_folder(mom_priv(config_) / "jobs")](const std::string& job_id) {
    return names ? std::optional(find_job_file(*names, job_id).has_value()) : std::nullopt;
  };
}

std::set<std::string> Mom::hosts_of(const Run& run) const {
  return hosts_in(mom_aux(config_) / run.job_id);
}

std::optional<std::string> Mom::job_named_by(pid_t pid) const {
  return environment_value(pid, "PBS_JOBID");
}

std::optional<Process> Mom::task_of(const Process& asking) const {
  return asking.parent == daemon_pid() ? std::optional(asking) : std::nullopt;
}

std::optional<fs::path> Mom::job_cgroup(const Hierarchy& hierarchy,
                                        const std::string& job_id) const {
  if (job_id.starts_with('.') || job_id.find('/') != std::string::npos) return std::nullopt;
  for (const std::string& name : cgroup_names(job_id)) {
    std::error_code missing;
    if (fs::is_directory(hierarchy.mount_point / name, missing))
      return hierarchy.mount_point / name;
  }
  return std::nullopt;
}

}  // namespace jobmeter::node
