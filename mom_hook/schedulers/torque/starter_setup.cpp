// While MOM names a starter that does not exist, every job fails. So MOM is given a copy of
// jobmeter-join, which no package manager takes away.

#include <fmt/format.h>

#include <iostream>

#include "mom_hook/schedulers/torque/parts.h"
#include "mom_hook/schedulers/torque/settings.h"

namespace jobmeter::node::setup {
namespace {

constexpr std::size_t kLongestMomLine = 117;  // MOM reads what follows as another line.

fs::path starter_path(const Target& target) {
  return target.config.scheduler_home / "jobmeter-starter";
}
fs::path starter_settings_path(const Target& target) { return starter_path(target) += ".conf"; }
fs::path mom_config_path(const Target& target) { return mom_priv(target.config) / "config"; }

std::string starter_line(const Target& target) {
  return "$job_starter " + starter_path(target).string();
}

bool names_our_starter(std::string_view setting) {
  return setting.starts_with("$job_starter ") &&
         (setting.ends_with("/jobmeter-starter") || setting.ends_with("/jobmeter-join"));
}

// A copy of what the starter needs from files that users cannot read.
std::string starter_settings(Plan& plan, const FileText& site_config) {
  const Target& target = plan.target;
  std::string text = fmt::format(
      "# Written by jobmeter-node install, from node.conf and mom_priv/config.\n"
      "socket={}\nlogin_batch={}\nlogin_interactive={}\n",
      target.config.socket.string(), mom_flag(target, "$source_login_batch", true),
      mom_flag(target, "$source_login_interactive", true));
  if (const int factor = target.config.deadline_factor; factor > 1) {
    text += fmt::format("deadline_factor={}\n", factor);
  }
  const auto site_starter = mom_setting(site_config, "$job_starter");
  if (!site_starter) return text;
  const fs::perms mode =
      fs::status(target.file(mom_priv(target.config) / *site_starter)).permissions();
  if (mode != fs::perms::unknown && (mode & fs::perms::owner_exec) != fs::perms::none) {
    return text + fmt::format("site_starter={}\n", *site_starter);
  }
  // An image may mount it later, and then jobs depend on it.
  if (!target.is_live()) {
    throw std::runtime_error(fmt::format(
        "the site's $job_starter, {}, is not in the image: install on the running node instead",
        *site_starter));
  }
  plan.notes.push_back(fmt::format(
      "The site's $job_starter, {}, is not an executable file. MOM ignores it, and so does "
      "jobmeter until install is run again.",
      *site_starter));
  return text;
}

void delete_starter(const Target& target) {
  fs::remove(target.entry(starter_path(target)));
  fs::remove(target.entry(starter_settings_path(target)));
}

}  // namespace

bool has_starter(const Target& target) {
  return last_setting(target.read(mom_config_path(target)), names_our_starter).has_value();
}

std::optional<std::string> obstacle_to_starter(const Target& target) {
  if (mom_flag(target, "$job_starter_run_privileged", false)) {
    return "MOM has $job_starter_run_privileged, and jobmeter's starter does not run as root";
  }
  if (mom_setting(target.read(mom_config_path(target)), "$checkpoint_run_exe")) {
    return "MOM has $checkpoint_run_exe, and a starter would turn its checkpoints off";
  }
  const auto mom = running_mom(target);
  if (mom && has_own_config_file(*mom)) {
    return "pbs_mom runs with -c, so it does not read mom_priv/config";
  }
  if (mom && !runs_starter_for_tasks(mom_version(*mom))) {
    return "Torque runs a starter for tasks only from 4.1.6 and 4.2.2 on";
  }
  const std::string line = starter_line(target);
  if (line.size() > kLongestMomLine || setting_of(line) != line) {
    return fmt::format("MOM's config cannot hold the path {}", starter_path(target).string());
  }
  return std::nullopt;
}

void add_starter(Plan& plan) {
  const Target& target = plan.target;
  const FileText config = target.read(mom_config_path(target));
  const FileText site_config = without_added_lines(config, names_our_starter);
  const fs::path starter = starter_path(target);
  plan.write(starter_settings_path(target), starter_settings(plan, site_config), 0644);
  plan.write(starter, join_program_bytes(target), 0755);
  if (mom_setting(config, "$job_starter") == starter.string()) return;

  if (target.is_live()) plan.add("try the starter as a user", [starter] { try_starter(starter); });
  plan.edit(mom_config_path(target), with_added_line(site_config, starter_line(target)),
            fmt::format("add `{}`", starter_line(target)));
  if (const auto mom = running_mom(target))
    plan.add("reload pbs_mom", [&target, mom] { reload_mom(target, *mom); });
}

void remove_starter(Plan& plan) {
  const Target& target = plan.target;
  const bool edited =
      plan.edit(mom_config_path(target),
                without_added_lines(target.read(mom_config_path(target)), names_our_starter),
                "take out jobmeter's $job_starter");
  if (!edited && !target.has(starter_path(target))) return;
  const std::string starter = starter_path(target);
  const auto mom = running_mom(target);
  if (!mom) return plan.add("remove " + starter, [&target] { delete_starter(target); });

  plan.add(
      fmt::format("reload pbs_mom and, once nothing can need it, remove {}", starter),
      [&target, mom, starter] {
        if (make_mom_forget_starter(target, *mom)) {
          return delete_starter(target);
        }
        std::cout << fmt::format(
            "Note: {} stays, as MOM or a job that is starting may yet run it. It works "
            "without the rest of jobmeter. Remove it and its .conf after MOM's next restart.\n",
            starter);
      });
}

}  // namespace jobmeter::node::setup
