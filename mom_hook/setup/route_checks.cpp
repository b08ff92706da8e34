#include <fmt/format.h>

#include "common/run_program.h"
#include "mom_hook/protocol/client.h"
#include "mom_hook/runs/pam_stack.h"
#include "mom_hook/setup/finding.h"
#include "mom_hook/setup/parts.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node::setup {

Findings compare_with_plan(const Target& target, void (*add_part)(Plan&), std::string all_well) {
  Plan plan(target);
  add_part(plan);
  Findings findings = {{Severity::kOk, std::move(all_well)}};
  if (!plan.steps.empty()) {
    findings[0] = {Severity::kProblem, "missing or changed; to do: " + plan.steps[0].description,
                   kRunInstall};
  }
  for (const std::string& note : plan.notes) findings.push_back({Severity::kWarning, note});
  return findings;
}

Finding absent_route(const char* consequence, RouteSetting setting,
                     const std::optional<std::string>& obstacle) {
  if (setting == RouteSetting::kYes) return {Severity::kOk, "not installed, and declared unneeded"};
  return {Severity::kWarning, fmt::format("not installed: {}", consequence),
          obstacle ? "it cannot be while " + *obstacle : kRunInstall};
}

Findings check_ssh_route(const Target& target) {
  if (!has_pam_line(target)) {
    return {absent_route("work started over ssh is not counted", target.config.ssh_route,
                         obstacle_to_pam_line(target))};
  }
  Findings findings = compare_with_plan(target, add_pam_line, "last in sshd's session stack");
  const auto skipping = read_pam_stack(target.config.pam_file).skipping_line;
  if (skipping && target.config.ssh_route != RouteSetting::kYes) {
    findings.push_back({Severity::kProblem, fmt::format("`{}` can skip jobmeter's line", *skipping),
                        "make it `required` or `optional`; if it never applies to jobs' owners, "
                        "set ssh_route = yes"});
  }
  const ProgramResult sshd = run_program({"/usr/sbin/sshd", "-T"});
  if (sshd.status != 0) {
    findings.push_back({Severity::kWarning,
                        fmt::format("`sshd -T` failed: {}", trimmed(sshd.output)),
                        "make sure that sshd runs with UsePAM yes"});
  } else if (value_after(sshd.output, "usepam") != "yes") {
    findings.push_back({Severity::kProblem, "sshd does not use PAM",
                        "set `UsePAM yes` in sshd_config and reload sshd"});
  }
  return findings;
}

Findings check_service(const Target& target) {
  if (!service_answers(target.config.socket, target.config.deadline_factor)) {
    return {
        {Severity::kProblem, "no answer on " + target.config.socket.string(),
         has_service(target)
             ? "run `systemctl restart jobmeter-node`; `journalctl -u jobmeter-node` has its log"
             : fmt::format("{}, or start `jobmeter-node serve`", kRunInstall)}};
  }
  if (runs_systemd(target) && !has_service(target)) {
    return {{Severity::kWarning, "it answers, but is not enabled at boot", kRunInstall}};
  }
  return {{Severity::kOk, "it answers on " + target.config.socket.string()}};
}

}  // namespace jobmeter::node::setup
