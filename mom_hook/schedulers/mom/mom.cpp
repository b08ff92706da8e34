#include "mom_hook/schedulers/mom/mom.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "mom_hook/system/files.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node {
namespace {

namespace fs = std::filesystem;

// "35[1].server" gives "35", `separator` and "1". "36.server" gives "36".
std::string job_number(std::string_view job_id, char separator) {
  std::string number(job_id.substr(0, job_id.find('.')));
  std::ranges::replace(number, '[', separator);
  std::erase(number, ']');
  return number;
}

std::string systemd_escaped(std::string_view name) {
  std::string escaped;
  for (const unsigned char c : name) {
    const bool plain = std::isalnum(c) != 0 || c == '.' || c == '_';
    escaped += plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\x{:02x}", c);
  }
  return escaped;
}

}  // namespace

std::optional<pid_t> mom_pid(const Config& config) {
  const std::string text = read_file(config.mom_priv() / "mom.lock").value_or("");
  const auto pid = to_integer(std::string_view(text).substr(0, text.find('\n')));
  return pid && *pid > 0 ? std::optional(static_cast<pid_t>(*pid)) : std::nullopt;
}

bool lists_one_node(const fs::path& node_file) {
  const std::string text = read_file(node_file).value_or("");
  const auto hosts = split(trimmed(text), '\n');
  return !hosts.empty() && std::ranges::count(hosts, hosts[0]) == std::ssize(hosts);
}

// MOM may shorten the server's name, and Torque spells an array's brackets as a dash.
bool has_job_file(const std::vector<std::string>& names, std::string_view job_id) {
  const std::string as_given = std::string(job_id.substr(0, job_id.find('.'))) + '.';
  const std::string with_dash = job_number(job_id, '-') + '.';
  return std::ranges::any_of(names, [&](const std::string& name) {
    return name.ends_with(".JB") && (name.starts_with(as_given) || name.starts_with(with_dash));
  });
}

std::optional<fs::path> scheduler_cgroup(const Hierarchy& hierarchy, const std::string& job_id) {
  if (job_id.starts_with('.') || job_id.find('/') != std::string::npos) return std::nullopt;
  for (const std::string& known : {
           "torque/" + job_id,
           "pbs_jobs.service/jobid/" + job_id,
           "pbspro.service/jobid/" + job_id,
           "pbspro/" + job_id,
           "pbspro.slice/pbspro-" + systemd_escaped(job_id) + ".slice",
           "pbs_jobs.service/jobs/" + job_number(job_id, '.'),
       }) {
    std::error_code missing;
    if (fs::is_directory(hierarchy.mount_point / known, missing)) {
      return hierarchy.mount_point / known;
    }
  }
  return std::nullopt;
}

std::optional<fs::path> named_after_job(const Hierarchy& hierarchy, fs::path cgroup,
                                        const std::string& job_id) {
  const auto known = scheduler_cgroup(hierarchy, job_id);
  for (; cgroup != hierarchy.mount_point && cgroup.has_filename(); cgroup = cgroup.parent_path()) {
    if (cgroup == known || cgroup.filename() == job_id) return cgroup;
  }
  return std::nullopt;
}

}  // namespace jobmeter::node
