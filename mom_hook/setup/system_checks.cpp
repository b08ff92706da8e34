#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/timex.h>

#include "common/run_program.h"
#include "mom_hook/cgroups/cgroup.h"
#include "mom_hook/cgroups/hierarchy.h"
#include "mom_hook/setup/installer.h"
#include "mom_hook/setup/parts.h"
#include "mom_hook/system/files.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node::setup {
namespace {

constexpr std::int64_t kFewTasks = 16'384;

std::optional<std::string> systemd_service_of(pid_t pid) {
  const std::string cgroups = read_file(fmt::format("/proc/{}/cgroup", pid)).value_or("");
  for (const std::string_view line : split_lines(cgroups)) {
    if (!line.starts_with("0::") && line.find(":name=systemd:") == std::string_view::npos) continue;
    for (const std::string_view part : split(line, "/")) {
      if (part.ends_with(".service")) return std::string(part);
    }
  }
  return std::nullopt;
}

Finding try_cgroup_below(const fs::path& parent, int version) {
  const fs::path probe = parent / fmt::format("jobmeter-doctor-{}", getpid());
  if (mkdir(probe.c_str(), 0755) != 0) {
    return {Severity::kProblem, errno_error("cannot make a cgroup in", parent).what(),
            "mount the hierarchy read-write, or set cgroup_parent"};
  }
  const bool counts = read_cpu_time(probe).has_value();
  rmdir(probe.c_str());
  if (!counts) {
    return {
        Severity::kProblem, fmt::format("cgroups in {} count no CPU time", parent.string()),
        "cgroup v2 needs Linux 4.15; on older kernels set cgroup_parent to a folder in cpuacct"};
  }
  return {Severity::kOk, fmt::format("v{}; jobs are counted below {}", version, parent.string())};
}

}  // namespace

Findings check_config_file(const Target& target) {
  const std::string file = target.config_path();
  if (const std::string text = target.read(file).value_or(""); upgraded_config(text) != text) {
    return {{Severity::kProblem, file + " has mom_home, which is now called scheduler_home",
             "run `jobmeter-node install --refresh`"}};
  }
  if (target.config_lacks_home) {
    return {
        {Severity::kProblem,
         fmt::format("{}'s home is {}, but {} does not say so", target.installer->daemon_title(),
                     target.config.scheduler_home.string(), file),
         "run `jobmeter-node install`"}};
  }
  if (!target.has(file)) return {{Severity::kOk, fmt::format("no {}; defaults apply", file)}};
  if (is_roots_alone(file)) return {{Severity::kOk, file}};
  return {{Severity::kWarning, fmt::format("others than root can change {}", file),
           "make it, and each folder above it, writable by root alone"}};
}

Findings check_cgroups(const Target& target) {
  if (mounted_hierarchies().empty()) {
    return {{Severity::kProblem, "neither cgroup v2 nor cpuacct is mounted",
             "mount one: mount -t cgroup -o cpuacct cpuacct /sys/fs/cgroup/cpuacct"}};
  }
  if (const auto theirs = target.installer->where_it_counts(target)) {
    const int version = choose_hierarchy(theirs).version;
    fs::path parent = *theirs;
    while (!fs::exists(parent)) parent = parent.parent_path();
    Finding finding =
        target.installer->writes_where_it_counts() ? try_cgroup_below(parent, version) : Finding();
    if (finding.severity == Severity::kOk) {
      finding.text = fmt::format("v{}; {}'s own cgroups in {} are read", version,
                                 target.installer->name(), theirs->string());
    }
    return {finding};
  }
  const std::optional<fs::path>& chosen = target.config.cgroup_parent;
  const Hierarchy& hierarchy = choose_hierarchy(chosen);
  const auto mom = target.installer->running_daemon(target);
  const fs::path moms =
      (mom ? cgroup_of(hierarchy, *mom) : std::nullopt).value_or(hierarchy.mount_point);
  fs::path parent = chosen ? fs::weakly_canonical(*chosen) : moms;
  while (!fs::exists(parent)) parent = parent.parent_path();
  Findings findings = {try_cgroup_below(parent, hierarchy.version)};
  if (!is_within(parent, moms)) {
    const std::string daemon = target.installer->daemon_title();
    findings.push_back(
        {Severity::kWarning,
         fmt::format("cgroup_parent is outside {}'s cgroup, {}", daemon, moms.string()),
         fmt::format("unset cgroup_parent, so that {}'s limits hold for its jobs", daemon)});
  }
  return findings;
}

Findings judge_mom_unit(const std::string& unit, std::string_view properties) {
  const auto edit = [&](const char* setting) {
    return fmt::format("run `systemctl edit {}` and set {}", unit, setting);
  };
  Findings findings;
  if (value_after(properties, "ProtectControlGroups=") == "yes") {
    findings.push_back({Severity::kProblem, unit + " sees the cgroups read-only",
                        edit("ProtectControlGroups=no")});
  }
  if (value_after(properties, "Delegate=") != "yes") {
    findings.push_back({Severity::kWarning,
                        unit + " lacks Delegate=yes, so systemd may undo the jobs' cgroups",
                        edit("Delegate=yes")});
  }
  for (const auto& [name, few] : {std::pair<std::string, std::int64_t>{"TasksMax", kFewTasks},
                                  {"MemoryMax", INT64_MAX},
                                  {"MemoryLimit", INT64_MAX}}) {
    const auto limit = to_integer(value_after(properties, name + '=').value_or(""));
    if (!limit || *limit >= few) continue;
    findings.push_back({Severity::kWarning,
                        fmt::format("{} has {}={}, which all jobs share, with jobmeter or without",
                                    unit, name, *limit),
                        "unless that is meant, " + edit((name + "=infinity").c_str())});
  }
  if (findings.empty()) findings.push_back({Severity::kOk, unit + " delegates its cgroup"});
  return findings;
}

Findings check_daemon(const Target& target) {
  const auto mom = target.installer->running_daemon(target);
  if (!mom) {
    return {{Severity::kWarning,
             fmt::format("no {} runs in {}", target.installer->daemon_name(),
                         target.config.scheduler_home.string()),
             "start it, or set scheduler_home, and run doctor again"}};
  }
  const auto unit = runs_systemd(target) ? systemd_service_of(*mom) : std::nullopt;
  if (!unit) return {{Severity::kOk, fmt::format("pid {}, not a systemd service", *mom)}};
  return judge_mom_unit(*unit, run_checked({"systemctl", "show", "--", *unit}));
}

Findings check_clock(const Target& /*target*/) {
  timex clock{};
  if (adjtimex(&clock) >= 0 && (clock.status & STA_UNSYNC) == 0) {
    return {{Severity::kOk, "synchronised"}};
  }
  return {{Severity::kWarning, "not synchronised, and records are matched to runs by time",
           "run chrony or ntpd"}};
}

}  // namespace jobmeter::node::setup
