#include "mom_hook/schedulers/torque/settings.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/inotify.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <csignal>
#include <thread>

#include "mom_hook/schedulers/mom/mom.h"
#include "mom_hook/setup/run_program.h"
#include "mom_hook/system/files.h"
#include "mom_hook/system/processes.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node::setup {
namespace {

constexpr int kMomPatienceS = 10;

fs::path proc_entry(pid_t pid, const char* name) { return fmt::format("/proc/{}/{}", pid, name); }

bool is_named_mom(pid_t pid) { return read_file(proc_entry(pid, "comm")) == "pbs_mom\n"; }

std::vector<Process> processes_named_mom() {
  std::vector<Process> found;
  for (const std::string& name : names_in("/proc")) {
    const auto pid = static_cast<pid_t>(to_integer(name).value_or(0));
    const auto process = is_named_mom(pid) ? find_process(pid) : std::nullopt;
    if (process) found.push_back(*process);
  }
  return found;
}

// Before 5.1.3, Torque keeps a starter that has gone from its config until it is restarted.
bool forgets_starter_on_reload(pid_t mom) {
  const std::string about = run_program({proc_entry(mom, "exe"), "--version"}).output;
  const auto parts = split(value_after(about, "Version:").value_or(""), '.');
  return !parts.empty() && to_integer(parts[0]) >= 6;
}

// A fork of MOM that has yet to become a job or a task still has the old setting in its memory.
bool wait_for_forks_to_exec(pid_t mom) {
  std::vector<Process> forks = processes_named_mom();
  for (int waited_s = 0; waited_s < kMomPatienceS; ++waited_s) {
    std::erase_if(forks, [&](const Process& fork) {
      return fork.parent != mom || !is_alive(fork.id) || !is_named_mom(fork.id.pid);
    });
    if (forks.empty()) return true;
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
  return false;
}

}  // namespace

std::optional<std::string> mom_setting(const FileText& config, const std::string& name) {
  const auto line = last_setting(
      config, [&](std::string_view setting) { return boost::istarts_with(setting, name + ' '); });
  return line ? std::optional(line->substr(name.size() + 1)) : std::nullopt;
}

bool mom_flag(const Target& target, const std::string& name, bool usual) {
  const std::string value = boost::to_lower_copy(
      mom_setting(target.read(target.config.mom_priv() / "config"), name).value_or(""));
  if (value == "on" || value.find_first_of("ty1") == 0) return true;
  if (value == "off" || value.find_first_of("fn0") == 0) return false;
  return usual;
}

std::optional<pid_t> running_mom(const Target& target) {
  if (!target.is_live()) return std::nullopt;
  const auto pid = mom_pid(target.config);
  return pid && is_named_mom(*pid) ? pid : std::nullopt;
}

std::vector<fs::path> homes_of_running_moms() {
  std::vector<fs::path> homes;
  for (const Process& process : processes_named_mom()) {
    std::error_code gone;
    const fs::path folder = fs::read_symlink(proc_entry(process.id.pid, "cwd"), gone);
    // Any user can give a process that name.
    if (folder.filename() == "mom_priv" && real_uid_of(process.id.pid) == 0U) {
      homes.push_back(folder.parent_path());
    }
  }
  return homes;
}

bool has_own_config_file(pid_t mom) {
  const std::string command_line = read_file(proc_entry(mom, "cmdline")).value_or("");
  return std::ranges::any_of(split(command_line, '\0'),
                             [](std::string_view word) { return word.starts_with("-c"); });
}

void reload_mom(pid_t mom) {
  if (kill(mom, SIGHUP) != 0) throw errno_error("cannot signal", "pbs_mom");
}

bool make_mom_forget_starter(pid_t mom, const fs::path& mom_priv) {
  // A busy MOM acts on the signal late. Its reading the config shows when.
  const Descriptor watch(inotify_init1(IN_CLOEXEC));
  inotify_add_watch(watch.get(), (mom_priv / "config").c_str(), IN_CLOSE_NOWRITE);
  reload_mom(mom);
  pollfd event{watch.get(), POLLIN, 0};
  const bool reloaded = poll(&event, 1, kMomPatienceS * 1000) == 1;
  // The reader may have been one of our hooks, which holds MOM up for 2 s at most.
  std::this_thread::sleep_for(std::chrono::seconds(3));
  return reloaded && forgets_starter_on_reload(mom) && wait_for_forks_to_exec(mom);
}

}  // namespace jobmeter::node::setup
