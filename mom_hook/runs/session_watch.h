#pragma once

#include "mom_hook/runs/sessions.h"

namespace jobmeter::node {

// Watches the session's processes for a job id in their environment. Returns when the session has
// ended and its CPU time is saved. systemd removes a login's cgroups when its last process exits,
// so the calling process stays in the login until then, outside the counted cgroup.
void watch_session(const Node& node, const Session& session);

}  // namespace jobmeter::node
