#include "mom_hook/setup/doctor.h"

#include <fmt/format.h>

#include <array>

#include "mom_hook/setup/installer.h"
#include "mom_hook/setup/parts.h"
#include "parsers/text.h"

namespace jobmeter::node::setup {
namespace {

Findings check_programs(const Target& target) {
  try_programs(target);
  return {{Severity::kOk, "in " + target.program_folder.string()}};
}

Findings check_scheduler(const Target& target) {
  const std::string home = target.config.scheduler_home;
  const Installer& installer = *target.installer;
  if (installer.is_on(target)) return {{Severity::kOk, installer.name() + " in " + home}};
  const std::string folder = installer.landmark(target.config).filename();
  return {{Severity::kProblem, fmt::format("there is no {} in {}", folder, home),
           "set scheduler_home"}};
}

Findings check_job_route(const Target& target) { return target.installer->check_job_route(target); }

Findings check_task_route(const Target& target) {
  return target.installer->check_task_route(target);
}

struct Check {
  const char* topic;  // Null for the name of the daemon.
  Findings (*run)(const Target&);
};

constexpr std::array<Check, 12> kChecks = {{{"config", check_config_file},
                                            {"programs", check_programs},
                                            {"scheduler", check_scheduler},
                                            {nullptr, check_daemon},
                                            {"job route", check_job_route},
                                            {"task route", check_task_route},
                                            {"ssh route", check_ssh_route},
                                            {"service", check_service},
                                            {"cgroups", check_cgroups},
                                            {"clock", check_clock},
                                            {"folders", check_local_folders},
                                            {"shared_dir", check_shared_folder}}};

void print_finding(std::ostream& out, const std::string& topic, const Finding& finding) {
  constexpr std::array kLabels = {"ok", "warning", "PROBLEM"};
  out << fmt::format("{:8} {:11} {}\n", kLabels.at(static_cast<std::size_t>(finding.severity)),
                     topic, printable(finding.text));
  if (!finding.remedy.empty())
    out << fmt::format("{:20} To mend: {}\n", "", printable(finding.remedy));
  out.flush();
}

}  // namespace

bool examine_node(const TargetRequest& request, std::ostream& out) {
  Target target;
  try {
    target = find_target(request);
  } catch (const BadConfig& error) {
    print_finding(out, "config",
                  {Severity::kProblem, error.what(), "correct it; until then nothing is measured"});
    return false;
  }
  target.program_folder = choose_program_folder(target);
  bool healthy = true;
  for (const Check& check : kChecks) {
    Findings findings;
    try {
      findings = check.run(target);
    } catch (const std::exception& error) {
      findings = {{Severity::kProblem, error.what()}};
    }
    for (const Finding& finding : findings) {
      print_finding(out, check.topic != nullptr ? check.topic : target.installer->daemon_title(),
                    finding);
      healthy = healthy && finding.severity != Severity::kProblem;
    }
  }
  return healthy;
}

}  // namespace jobmeter::node::setup
