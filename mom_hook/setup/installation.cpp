#include "mom_hook/setup/installation.h"

#include <fmt/format.h>

#include "mom_hook/setup/installer.h"
#include "mom_hook/setup/parts.h"

namespace jobmeter::node::setup {
namespace {

std::string home_line(const Target& target) {
  return "scheduler_home = " + target.config.scheduler_home.string();
}

void add_home(Plan& plan) {
  const Target& target = plan.target;
  if (!target.config_lacks_home) return;
  plan.edit(target.config_path(), with_added_line(target.read_upgraded_config(), home_line(target)),
            fmt::format("add `{}`", home_line(target)));
}

void remove_home(Plan& plan) {
  const Target& target = plan.target;
  const FileText config = target.read_upgraded_config();
  if (!has_added_line(config)) return;
  const auto is_ours = [&](std::string_view setting) { return setting == home_line(target); };
  plan.edit(target.config_path(), without_added_lines(config, is_ours), "take out scheduler_home");
}

}  // namespace

bool is_granted(Plan& plan, const char* route, Wish wish,
                const std::optional<std::string>& obstacle) {
  if (wish == Wish::kNo || !obstacle) return wish != Wish::kNo;
  if (wish == Wish::kYes) {
    throw std::runtime_error(fmt::format("cannot install the {} route: {}", route, *obstacle));
  }
  plan.notes.push_back(fmt::format("The {} route is left out: {}.", route, *obstacle));
  return false;
}

std::optional<Wishes> installed_parts(const Target& target) {
  const auto wish = [](bool is_there) { return is_there ? Wish::kIfPossible : Wish::kNo; };
  const Wishes parts{wish(target.installer->has_task_route(target)), wish(has_pam_line(target)),
                     has_service(target)};
  const bool any = parts.task_route != Wish::kNo || parts.ssh_route != Wish::kNo || parts.service ||
                   target.installer->has_job_route(target);
  return any ? std::optional(parts) : std::nullopt;
}

bool is_installed_with_other_config(const Target& target) {
  if (target.config_file) return false;
  const auto mentions = [&](const fs::path& file, const char* words) {
    return target.read(file).value_or("").find(words) != std::string::npos;
  };
  return target.installer->names_config_file(target) ||
         mentions(target.config.pam_file, "/jobmeter-join --pam --config") ||
         mentions("/etc/systemd/system/jobmeter-node.service", "/jobmeter-node --config");
}

void upgrade_config(Plan& plan) {
  const Target& target = plan.target;
  plan.edit(target.config_path(), target.read_upgraded_config(),
            "replace mom_home with scheduler_home");
}

Plan plan_install(const Target& target, const Wishes& wishes) {
  Plan plan(target);
  add_programs(plan);
  upgrade_config(plan);  // After the programs, as the oldest ones know only mom_home.
  add_home(plan);
  if (!target.installer->runs_jobs(target)) {
    target.installer->add_routes(plan, wishes);
    return plan;
  }
  if (wishes.service) add_service(plan);
  if (is_granted(plan, "ssh", wishes.ssh_route, obstacle_to_pam_line(target))) {
    add_pam_line(plan);
  } else {
    remove_pam_line(plan);
  }
  target.installer->add_routes(plan, wishes);
  return plan;
}

Plan plan_uninstall(const Target& target) {
  Plan plan(target);
  if (target.installer->is_on(target)) target.installer->remove_routes(plan);
  remove_pam_line(plan);
  remove_service(plan);
  remove_home(plan);
  remove_programs(plan);
  if (!plan.steps.empty() && target.has(target.config.records_dir)) {
    plan.notes.push_back(
        fmt::format("The records in {} stay.", target.config.records_dir.string()));
  }
  return plan;
}

}  // namespace jobmeter::node::setup
