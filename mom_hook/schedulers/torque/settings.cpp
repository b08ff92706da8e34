#include "mom_hook/schedulers/torque/settings.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/inotify.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <csignal>
#include <thread>

#include "common/run_program.h"
#include "mom_hook/system/files.h"
#include "mom_hook/system/processes.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node::setup {
namespace {

constexpr int kMomPatienceS = 10;

fs::path proc_entry(pid_t pid, const char* name) { return fmt::format("/proc/{}/{}", pid, name); }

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
      mom_setting(target.read(mom_priv(target.config) / "config"), name).value_or(""));
  if (value == "on" || value.find_first_of("ty1") == 0) return true;
  if (value == "off" || value.find_first_of("fn0") == 0) return false;
  return usual;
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
