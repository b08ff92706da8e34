#pragma once

// What /proc says of a process. Each answer is empty once the process has gone.

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter::node {

// Pids are reused; a pid with its start time is not.
struct ProcessId {
  pid_t pid = 0;
  std::int64_t start_ticks = 0;

  bool operator==(const ProcessId&) const = default;
};

struct Process {
  ProcessId id;
  pid_t parent = 0;
  pid_t session = 0;
  std::string name;                // The first 15 bytes of its program's, unless it chose another.
  std::int64_t cpu_usec = 0;       // With that of the children that it has waited for.
  std::int64_t reaped_faults = 0;  // Grows with each child that it waits for.
  bool is_exiting = false;
};

// Reads the text of /proc/PID/stat. A zombie counts as gone.
std::optional<Process> parse_process(std::string_view stat);

std::optional<Process> find_process(pid_t pid);
bool is_alive(const ProcessId& id);
std::optional<uid_t> real_uid_of(pid_t pid);
std::optional<std::string> environment_value(pid_t pid, std::string_view name);
std::vector<std::string> command_line_of(pid_t pid);
std::vector<Process> processes_in_session(pid_t session);
// Any user can give a process any name.
std::vector<Process> processes_named(std::string_view name);
std::vector<pid_t> pids_of_user(uid_t effective_uid);

// `pid` itself or the ancestor of it whose parent is `parent`.
std::optional<Process> ancestor_below(pid_t parent, pid_t pid);

// Asks the name service, which may be slow.
std::optional<uid_t> uid_of_user(const std::string& name);

const std::string& boot_id();
std::int64_t now_ms();

}  // namespace jobmeter::node
