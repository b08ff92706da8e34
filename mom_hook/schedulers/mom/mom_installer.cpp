#include "mom_hook/schedulers/mom/mom_installer.h"

#include <fmt/format.h>

#include "mom_hook/system/files.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node::setup {
namespace {

std::vector<fs::path> homes_of_running_moms() {
  std::vector<fs::path> homes;
  for (const Process& process : processes_named_mom()) {
    std::error_code gone;
    const fs::path folder = fs::read_symlink(fmt::format("/proc/{}/cwd", process.id.pid), gone);
    // Any user can give a process that name.
    if (folder.filename() == "mom_priv" && real_uid_of(process.id.pid) == 0U) {
      homes.push_back(folder.parent_path());
    }
  }
  return homes;
}

}  // namespace

bool is_named_mom(pid_t pid) { return read_file(fmt::format("/proc/{}/comm", pid)) == "pbs_mom\n"; }

std::vector<Process> processes_named_mom() { return processes_named("pbs_mom"); }

std::optional<pid_t> running_mom(const Target& target) {
  if (!target.is_live()) return std::nullopt;
  const auto pid = mom_pid(target.config);
  return pid && is_named_mom(*pid) ? pid : std::nullopt;
}

fs::path MomInstaller::search_home(const Target& target, const fs::path& usual) const {
  std::vector<fs::path> homes;
  if (target.is_live()) homes = homes_of_running_moms();
  homes.insert(homes.end(), {usual, "/var/spool/torque", "/var/lib/torque", "/var/torque",
                             "/var/spool/pbs", "/var/spool/PBS"});
  const auto found = std::ranges::find_if(
      homes, [&](const fs::path& home) { return target.has(home / "mom_priv"); });
  return found == homes.end() || target.file(*found) == target.file(usual) ? usual : *found;
}

}  // namespace jobmeter::node::setup
