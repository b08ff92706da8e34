#pragma once

// ssh sessions. Each gets a cgroup of its own, which is listed by every run that it may belong to.

#include "mom_hook/runs/node.h"

namespace jobmeter::node {

struct Session {
  std::filesystem::path cgroup;
  std::string user;
  ProcessId leader;  // The connection's sshd, or the process that was attached.
  std::int64_t began_ms = 0;
};

// Moves `processes` to a new cgroup that each of `candidates` lists as a counter of that kind.
// Returns nothing if the processes are counted already, or cannot be moved. A failed move is a gap.
std::optional<Session> adopt_session(const Node& node, const std::vector<Run>& candidates,
                                     CounterKind kind, const std::vector<ProcessId>& processes,
                                     const std::function<bool()>& has_session_started);

// Takes note that the session's processes say they work for these jobs.
void attribute_session(const RunStore& store, const Session& session,
                       const std::set<std::string>& job_ids);

// Stops counting the session if the host `source` is not among its jobs' nodes.
void check_session_source(const Node& node, const Session& session, const std::string& source);

// Takes note that the connection may now serve any of the user's runs. `used`, the CPU time so far,
// stays with the session's first run.
void share_session(const RunStore& store, const Session& session, const CpuTime& used);

}  // namespace jobmeter::node
