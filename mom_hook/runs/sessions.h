#pragma once

// ssh sessions. Each gets a cgroup of its own, which is listed by every run that it may belong to.

#include "mom_hook/runs/node.h"

namespace jobmeter::node {

struct Session {
  std::filesystem::path cgroup;
  std::string user;
};

// Moves `processes` to a new cgroup that counts for the only one of `candidates`, or is in doubt
// among several. Nothing if they are counted already or cannot be moved, which leaves a gap.
std::optional<Session> adopt_session(const Node& node, const std::vector<Run>& candidates,
                                     const std::vector<ProcessId>& processes,
                                     const std::function<bool()>& has_session_started);

// Takes note that the session's processes say they work for these jobs.
void attribute_session(const RunStore& store, const Session& session,
                       const std::set<std::string>& job_ids);

// Returns when the session has ended and its count is saved. systemd removes a login's cgroups with
// its last process, so this one stays in the login, though outside the count, until then.
void watch_session(const Node& node, const Session& session);

}  // namespace jobmeter::node
