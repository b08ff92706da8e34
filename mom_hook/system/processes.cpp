#include "mom_hook/system/processes.h"

#include <fmt/format.h>
#include <pwd.h>
#include <sys/stat.h>

#include <chrono>

#include "mom_hook/system/files.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node {
namespace {

std::string proc_file(pid_t pid, std::string_view name) {
  return read_file(fmt::format("/proc/{}/{}", pid, name)).value_or("");
}

}  // namespace

std::optional<Process> parse_process(std::string_view stat) {
  // The name in brackets is the process's to choose, so fields are counted from its end.
  constexpr std::size_t kState = 0, kParent = 1, kSession = 3, kFlags = 6, kReapedFaults = 8,
                        kUserTime = 11, kStartTime = 19;
  constexpr std::int64_t kExitingFlag = 4;
  const std::size_t name_end = stat.rfind(") ");
  if (name_end == std::string_view::npos) return std::nullopt;
  const auto fields = split(stat.substr(name_end + 2), " ");
  if (fields.size() <= kStartTime || fields[kState] == "Z") return std::nullopt;
  const auto pid = to_integer(stat.substr(0, stat.find(' ')));
  const auto parent = to_integer(fields[kParent]);
  const auto session = to_integer(fields[kSession]);
  const auto start = to_integer(fields[kStartTime]);
  if (!pid || !parent || !session || !start) return std::nullopt;
  const auto number = [&](std::size_t field) { return to_integer(fields[field]).value_or(0); };
  // User and system time, its own and then its children's.
  const std::int64_t ticks =
      number(kUserTime) + number(kUserTime + 1) + number(kUserTime + 2) + number(kUserTime + 3);
  const std::size_t name_start = std::min(stat.find('(') + 1, name_end);
  return Process{.id = {static_cast<pid_t>(*pid), *start},
                 .parent = static_cast<pid_t>(*parent),
                 .session = static_cast<pid_t>(*session),
                 .name = std::string(stat.substr(name_start, name_end - name_start)),
                 .cpu_usec = ticks * (1'000'000 / sysconf(_SC_CLK_TCK)),
                 .reaped_faults = number(kReapedFaults),
                 .is_exiting = (number(kFlags) & kExitingFlag) != 0};
}

std::optional<Process> find_process(pid_t pid) { return parse_process(proc_file(pid, "stat")); }

bool is_alive(const ProcessId& id) {
  const auto process = find_process(id.pid);
  return process && process->id == id;
}

std::optional<uid_t> real_uid_of(pid_t pid) {
  const std::string status = proc_file(pid, "status");
  const std::string_view uids = value_after(status, "Uid:").value_or("");
  return to_integer(uids.substr(0, uids.find('\t')));
}

std::optional<std::string> environment_value(pid_t pid, std::string_view name) {
  const std::string environment = proc_file(pid, "environ");
  const auto value = value_after(environment, fmt::format("{}=", name), '\0');
  return value ? std::optional(std::string(*value)) : std::nullopt;
}

std::vector<std::string> command_line_of(pid_t pid) {
  const std::string text = proc_file(pid, "cmdline");
  const auto words = split(text, {"\0", 1}, EmptyParts::kDropLast);
  return {words.begin(), words.end()};
}

std::vector<pid_t> pids_of_user(uid_t effective_uid) {
  std::vector<pid_t> pids;
  for (const std::string& name : names_in("/proc")) {
    const auto pid = to_integer(name);
    struct stat folder {};
    if (pid && stat(("/proc/" + name).c_str(), &folder) == 0 && folder.st_uid == effective_uid) {
      pids.push_back(static_cast<pid_t>(*pid));
    }
  }
  return pids;
}

std::vector<Process> processes_in_session(pid_t session) {
  std::vector<Process> members;
  for (const std::string& name : names_in("/proc")) {
    const auto pid = to_integer(name);
    const auto process = pid ? find_process(static_cast<pid_t>(*pid)) : std::nullopt;
    if (process && process->session == session) members.push_back(*process);
  }
  return members;
}

std::vector<Process> processes_named(std::string_view name) {
  std::vector<Process> found;
  for (const std::string& entry : names_in("/proc")) {
    const auto pid = static_cast<pid_t>(to_integer(entry).value_or(0));
    const auto process = trimmed(proc_file(pid, "comm")) == name ? find_process(pid) : std::nullopt;
    if (process) found.push_back(*process);
  }
  return found;
}

std::optional<Process> ancestor_below(pid_t parent, pid_t pid) {
  auto process = find_process(pid);
  while (process && process->parent != parent) process = find_process(process->parent);
  return process;
}

std::optional<uid_t> uid_of_user(const std::string& name) {
  const passwd* entry = getpwnam(name.c_str());
  return entry != nullptr ? std::optional(entry->pw_uid) : std::nullopt;
}

const std::string& boot_id() {
  static const std::string id(trimmed(read_file("/proc/sys/kernel/random/boot_id").value_or("")));
  return id;
}

std::int64_t now_ms() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(since_epoch).count();
}

}  // namespace jobmeter::node
