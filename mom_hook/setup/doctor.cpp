#include "mom_hook/setup/doctor.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>

#include "mom_hook/hardware/node_facts.h"
#include "mom_hook/meters/sysfs.h"
#include "mom_hook/runs/store.h"
#include "mom_hook/setup/installer.h"
#include "mom_hook/setup/meter_checks.h"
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

// Nothing here names the node or its site.
std::string describe_hardware(const HardwareConfig& config, const MeterTrial& trial) {
  utsname system{};
  uname(&system);
  const NodeFacts facts = read_node_facts(config);
  const auto product = sysfs::read_text(config.sysfs_root / "class/dmi/id/product_name");
  return fmt::format("jobmeter-node {}, Linux {} {}{}{}, {} CPUs of {}{}{}", JOBMETER_VERSION,
                     system.release, system.machine, product ? ", " : "", product.value_or(""),
                     facts.cpu_count, facts.cpu_model.value_or("an unknown model"),
                     trial.gpu_driver.empty() ? "" : ", NVIDIA's driver ", trial.gpu_driver);
}

}  // namespace

bool examine_meters(const Config& config, std::chrono::seconds length, std::ostream& out) {
  const bool has_jobs = !RunStore(config.state_dir).open_keys().empty();
  const MeterTrial trial = try_meters(config.hardware, length, has_jobs);
  out << printable(describe_hardware(config.hardware, trial)) << '\n'
      << (trial.was_loaded
              ? fmt::format("Read for {} s with the CPUs loaded.\n\n", length.count())
              : fmt::format("Read for {} s. The node is in use, so it was not loaded.\n\n",
                            length.count()));
  bool healthy = print_findings(out, "energy", judge_energy_meters(trial));
  healthy &= print_findings(out, "frequency", judge_frequencies(trial));
  healthy &= print_findings(out, "GPU", judge_gpus(trial));
  out << "\nPlease send all of this to jobmeter's maintainers, whatever it says, and with it the\n"
         "watts that the BMC or the PDU showed meanwhile. It has no host name or serial number.\n";
  return healthy;
}

bool examine_node(const TargetRequest& request, std::ostream& out) {
  Target target;
  try {
    target = find_target(request);
  } catch (const BadConfig& error) {
    print_findings(
        out, "config",
        {{Severity::kProblem, error.what(), "correct it; until then nothing is measured"}});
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
    healthy &= print_findings(
        out, check.topic != nullptr ? check.topic : target.installer->daemon_title(), findings);
  }
  return healthy;
}

}  // namespace jobmeter::node::setup
