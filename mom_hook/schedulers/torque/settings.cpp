#include "mom_hook/schedulers/torque/settings.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/fanotify.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <csignal>
#include <iostream>
#include <thread>

#include "common/run_program.h"
#include "mom_hook/system/files.h"
#include "mom_hook/system/hosts.h"
#include "mom_hook/system/processes.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node::setup {
namespace {

constexpr int kMomPatienceS = 10;

// As MOM finds it when it starts.
std::string mom_host_name(const FileText& config, pid_t mom) {
  std::string name = this_host();
  const std::vector<std::string> words = command_line_of(mom);
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (words[i - 1] == "-H") name = words[i];
    if (words[i].starts_with("-H")) name = words[i].substr(2);
  }
  return boost::to_lower_copy(canonical_name(mom_setting(config, "$mom_host").value_or(name)));
}

void replace_config(const Target& target, const FileText& text) {
  Plan plan(target);
  if (plan.edit(mom_priv(target.config) / "config", text, "")) plan.steps[0].apply();
}

// A busy MOM acts on the signal late. Hooks read the config too, so the reader's pid is needed.
bool signal_and_see_config_read(pid_t mom, const fs::path& config) {
  const Descriptor watch(fanotify_init(FAN_CLOEXEC, O_RDONLY));
  const bool can_see =
      fanotify_mark(watch.get(), FAN_MARK_ADD, FAN_CLOSE_NOWRITE, AT_FDCWD, config.c_str()) == 0;
  if (kill(mom, SIGHUP) != 0) throw errno_error("cannot signal", "pbs_mom");
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(kMomPatienceS);
  while (can_see && std::chrono::steady_clock::now() < deadline) {
    pollfd readable{watch.get(), POLLIN, 0};
    fanotify_event_metadata event{};
    if (poll(&readable, 1, 1000) != 1 || read(watch.get(), &event, sizeof event) <= 0) continue;
    close(event.fd);
    if (event.pid == mom) return true;
  }
  return false;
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
  return std::ranges::any_of(command_line_of(mom),
                             [](std::string_view word) { return word.starts_with("-c"); });
}

MomVersion parse_mom_version(std::string_view text) {
  MomVersion version;
  for (const std::string_view part : split(text, ".")) {
    if (const auto number = to_integer(part.substr(0, part.find('-')))) version.push_back(*number);
  }
  return version;
}

MomVersion mom_version(pid_t mom) {
  const std::string about = run_program({fmt::format("/proc/{}/exe", mom), "--version"}).output;
  return parse_mom_version(
      value_after(about, "Version:").value_or(value_after(about, "version:").value_or("")));
}

bool runs_starter_for_tasks(const MomVersion& version) {
  return version.empty() || version >= MomVersion{4, 2, 2} ||
         (version >= MomVersion{4, 1, 6} && version < MomVersion{4, 2});
}

// From 5.0.3 and 5.1.2 on, a reload makes MOM forget its own name unless the config has it. Jobs
// would get an empty HOSTNAME, and local output would be stranded. The line does not stay, since
// the file may be copied to other nodes.
bool reload_mom(const Target& target, pid_t mom) {
  const fs::path file = mom_priv(target.config) / "config";
  const FileText config = target.read(file);
  const std::string line = "$mom_host " + mom_host_name(config, mom);
  const std::string with_name = with_added_line(config, line);
  replace_config(target, with_name);
  if (!signal_and_see_config_read(mom, target.file(file))) {
    std::cout << fmt::format(
        "Note: MOM was not seen to reload, so `{}` stays in {}. Take it out before you copy that "
        "file to another node.\n",
        line, file.string());
    return false;
  }
  if (target.read(file) == with_name) replace_config(target, config);
  return true;
}

// Before 5.1.3, Torque keeps a starter that has gone from its config until it is restarted.
bool make_mom_forget_starter(const Target& target, pid_t mom) {
  return reload_mom(target, mom) && mom_version(mom) >= MomVersion{6} &&
         wait_for_forks_to_exec(mom);
}

}  // namespace jobmeter::node::setup
