#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "common/run_program.h"
#include "mom_hook/setup/parts.h"

namespace jobmeter::node::setup {
namespace {

constexpr std::string_view kUnitSource =
#include "service_unit_source.inc"
    ;
constexpr const char* kUnitName = "jobmeter-node.service";
constexpr const char* kLocalUnit = "/etc/systemd/system/jobmeter-node.service";
constexpr const char* kUnitLink =
    "/etc/systemd/system/multi-user.target.wants/jobmeter-node.service";
constexpr std::string_view kUnitHeading =
    "# Written by jobmeter-node install. Change it with `systemctl edit jobmeter-node`.\n";

std::string unit_word(std::string word) {
  if (word.find_first_of(" \"'\\%$") == std::string::npos) return word;
  for (const char* escaped : {"\\", "\""})
    boost::replace_all(word, escaped, std::string("\\") + escaped);
  for (const char* doubled : {"%", "$"})
    boost::replace_all(word, doubled, std::string(doubled) + doubled);
  return '"' + word + '"';
}

std::string unit_text(const Target& target) {
  std::string command = "ExecStart=" + unit_word(target.node_program());
  for (const std::string& word : target.config_option()) command += ' ' + unit_word(word);
  return boost::replace_first_copy(std::string(kUnitSource), "ExecStart=/usr/sbin/jobmeter-node",
                                   command);
}

bool wrote_local_unit(const Target& target) {
  return target.read(kLocalUnit).value_or("").starts_with(kUnitHeading);
}

// Returns the unit to enable: the site's own, else the package's if it fits, else one written here.
fs::path provide_unit(Plan& plan) {
  const Target& target = plan.target;
  if (target.has(kLocalUnit) && !wrote_local_unit(target)) return kLocalUnit;
  for (const fs::path folder : {"/usr/lib/systemd/system", "/lib/systemd/system"}) {
    if (target.read(folder / kUnitName) == unit_text(target)) {
      plan.remove(kLocalUnit);
      return folder / kUnitName;
    }
  }
  plan.write(kLocalUnit, std::string(kUnitHeading) + unit_text(target), 0644);
  return kLocalUnit;
}

bool service_is_active() { return run_program({"systemctl", "is-active", kUnitName}).status == 0; }

}  // namespace

bool runs_systemd(const Target& target) {
  return target.is_live() && target.has("/run/systemd/system");
}

bool has_service(const Target& target) { return target.has(kUnitLink); }

void add_service(Plan& plan) {
  const Target& target = plan.target;
  const bool has_units = target.has("/etc/systemd/system");
  if (!has_units || (target.is_live() && !runs_systemd(target))) {
    plan.notes.push_back(
        fmt::format("Unless this node boots with systemd, have it start `{} serve`.",
                    target.node_program().string()));
  }
  if (!has_units) return;
  const std::size_t steps_before = plan.steps.size();
  const fs::path unit = provide_unit(plan);
  const fs::path link = target.entry(kUnitLink);
  if (!has_service(target) || target.file(kUnitLink) != target.file(unit)) {
    plan.add(fmt::format("enable {}", kUnitName), [unit, link] { replace_with_link(link, unit); });
  }
  if (!runs_systemd(target)) return;
  if (plan.steps.size() > steps_before) plan.run({"systemctl", "daemon-reload"});
  if (!plan.steps.empty() || !service_is_active()) plan.run({"systemctl", "restart", kUnitName});
}

void remove_service(Plan& plan) {
  const Target& target = plan.target;
  const bool is_running = runs_systemd(target);
  if (is_running && has_service(target) && service_is_active()) {
    plan.run({"systemctl", "stop", kUnitName});
  }
  const std::size_t steps_before = plan.steps.size();
  plan.remove(kUnitLink);
  if (wrote_local_unit(target)) plan.remove(kLocalUnit);
  if (is_running && plan.steps.size() > steps_before) plan.run({"systemctl", "daemon-reload"});
}

}  // namespace jobmeter::node::setup
