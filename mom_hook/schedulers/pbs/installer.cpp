// The Python hook, which the server holds for all its nodes.

#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>

#include "common/run_program.h"
#include "mom_hook/schedulers/mom/mom_installer.h"
#include "mom_hook/schedulers/pbs/hook_script.h"
#include "mom_hook/schedulers/pbs/pbs.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node::setup {
namespace {

std::optional<std::string> pbs_setting(const Target& target, const std::string& key) {
  const std::string settings = target.read("/etc/pbs.conf").value_or("");
  const auto value = value_after(settings, key + "=");
  if (!value) return std::nullopt;
  return boost::trim_copy_if(std::string(*value), [](char c) { return c == '"' || c == '\''; });
}

std::vector<std::string> qmgr(const Target& target, const std::string& directive) {
  return {pbs_setting(target, "PBS_EXEC").value_or("/opt/pbs") + "/bin/qmgr", "-c", directive};
}

// A hook's attributes without white space, since qmgr wraps lines. Nothing if there is no such
// hook.
std::optional<std::string> list_hook(const Target& target, const std::string& name) {
  ProgramResult listed = run_program(qmgr(target, "list hook " + name));
  if (listed.output.find("hook not found") != std::string::npos) return std::nullopt;
  if (listed.status != 0) {
    throw std::runtime_error(fmt::format("qmgr cannot list hooks: {}", trimmed(listed.output)));
  }
  std::erase_if(listed.output, [](char c) { return c == ' ' || c == '\t' || c == '\n'; });
  return listed.output;
}

bool shows(const std::optional<std::string>& listing, const std::string& attribute) {
  return listing && listing->find(attribute) != std::string::npos;
}

// In qmgr's order. An epilogue event switches a site's classic epilogue off, so it is asked for
// only beside pbs_cgroups, which has done that already and deletes the job's cgroup at that event.
std::string hook_events(const Target& target) {
  const bool beside_cgroups = shows(list_hook(target, "pbs_cgroups"), "enabled=true");
  return fmt::format("execjob_begin,{}execjob_end,execjob_launch,execjob_attach",
                     beside_cgroups ? "execjob_epilogue," : "");
}

bool is_pbs_server(const Target& target) {
  return target.is_live() && pbs_setting(target, "PBS_START_SERVER") == "1";
}

bool has_pbs_hook(const Target& target) {
  const fs::path holder =
      is_pbs_server(target)
          ? fs::path(pbs_setting(target, "PBS_HOME").value_or("/")) / "server_priv"
          : mom_priv(target.config);
  return is_enabled_hook(target.read(holder / kPbsHookSettings));
}

void add_pbs_hook(Plan& plan) {
  const Target& target = plan.target;
  if (!is_pbs_server(target)) {
    if (!has_pbs_hook(target)) {
      plan.notes.emplace_back(
          "Run `jobmeter-node install` on the PBS server too: it holds the hook for all nodes.");
    }
    return;
  }
  const auto listing = list_hook(target, "jobmeter");
  const std::string script = pbs_hook_script(target.node_program(), target.config_file);
  if (!listing) plan.run(qmgr(target, "create hook jobmeter enabled=false"));
  const std::string operands = " hook jobmeter application/x-python default";
  if (!listing || run_program(qmgr(target, "export" + operands)).output != script) {
    plan.add(fmt::format("import the hook, which calls {}", target.node_program().string()),
             [import = qmgr(target, "import" + operands + " -"), script] {
               run_checked(import, {.input = script});
             });
  }
  const std::string events = hook_events(target);
  if (!shows(listing, "event=" + events + "user=")) {
    plan.run(qmgr(target, fmt::format("set hook jobmeter event=\"{}\"", events)));
  }
  if (!shows(listing, "enabled=true")) plan.run(qmgr(target, "set hook jobmeter enabled=true"));
}

void remove_pbs_hook(Plan& plan) {
  if (!is_pbs_server(plan.target)) return;
  try {
    if (list_hook(plan.target, "jobmeter")) plan.run(qmgr(plan.target, "delete hook jobmeter"));
  } catch (const std::runtime_error& error) {
    plan.notes.push_back(fmt::format(
        "{}. Run `qmgr -c 'delete hook jobmeter'` when the server is up.", error.what()));
  }
}

class PbsInstaller : public MomInstaller {
 public:
  std::string name() const override { return "PBS"; }

  std::optional<fs::path> usual_home(const Target& target) const override {
    const auto own_home = pbs_setting(target, "PBS_MOM_HOME");
    return own_home ? own_home : pbs_setting(target, "PBS_HOME");
  }

  // A site may keep pbs.conf elsewhere. Torque has no folder for hooks.
  bool is_on(const Target& target) const override {
    const auto home = usual_home(target);
    return (home && target.file(*home) == target.file(target.config.scheduler_home)) ||
           target.has(mom_priv(target.config) / "hooks/tmp") || !runs_jobs(target);
  }

  bool runs_jobs(const Target& target) const override {
    return !is_pbs_server(target) || pbs_setting(target, "PBS_START_MOM") != "0";
  }

  // pbs_cgroups makes its folder for the first job. On a hybrid host, jobs are counted in v2.
  std::optional<fs::path> where_it_counts(const Target& target) const override {
    if (!is_enabled_hook(target.read(mom_priv(target.config) / "hooks/pbs_cgroups.HK")))
      return std::nullopt;
    const fs::path folder =
        choose_hierarchy(target.config.cgroup_parent).mount_point / "pbs_jobs.service";
    return target.has(folder) ? std::optional(folder) : std::nullopt;
  }

  bool has_job_route(const Target& target) const override { return has_pbs_hook(target); }
  void add_routes(Plan& plan, const Wishes&) const override { add_pbs_hook(plan); }
  void remove_routes(Plan& plan) const override { remove_pbs_hook(plan); }

  Findings check_job_route(const Target& target) const override {
    if (is_pbs_server(target))
      return compare_with_plan(target, add_pbs_hook, "the hook is enabled");
    if (has_pbs_hook(target)) {
      const std::string script =
          target.read(mom_priv(target.config) / "hooks/jobmeter.PY").value_or("");
      if (script.find(target.node_program().string()) != std::string::npos) {
        return {{Severity::kOk, "MOM has the hook"}};
      }
      return {{Severity::kProblem, "the hook does not call " + target.node_program().string(),
               "install jobmeter-node at the same path on the server and the nodes"}};
    }
    return {{Severity::kProblem, "MOM has no enabled hook named jobmeter",
             fmt::format("{} on the PBS server", kRunInstall)}};
  }

  Findings check_task_route(const Target&) const override {
    return {{Severity::kOk, "the hook serves it"}};
  }
};

}  // namespace
}  // namespace jobmeter::node::setup

const jobmeter::node::setup::Installer& jobmeter::node::pbs_installer() {
  static const setup::PbsInstaller installer;
  return installer;
}
