#include <fmt/format.h>

#include "mom_hook/schedulers/pbs/hook_script.h"
#include "mom_hook/setup/parts.h"
#include "mom_hook/setup/run_program.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node::setup {
namespace {

std::vector<std::string> qmgr(const Target& target, const std::string& directive) {
  return {target.pbs_setting("PBS_EXEC").value_or("/opt/pbs") + "/bin/qmgr", "-c", directive};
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

}  // namespace

bool is_pbs_server(const Target& target) {
  return target.is_live() && target.pbs_setting("PBS_START_SERVER") == "1";
}

bool has_pbs_hook(const Target& target) {
  const fs::path holder =
      is_pbs_server(target) ? fs::path(target.pbs_setting("PBS_HOME").value_or("/")) / "server_priv"
                            : target.config.mom_priv();
  const FileText hook = target.read(holder / "hooks/jobmeter.HK");
  return hook && hook->find("enabled=false") == std::string::npos;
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

}  // namespace jobmeter::node::setup
