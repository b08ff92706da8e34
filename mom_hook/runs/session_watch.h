#pragma once

#include "mom_hook/runs/sessions.h"

namespace jobmeter::node {

// Looks for signs of whose session this is. Returns when it has ended and its count is saved.
// systemd removes a login's cgroups with its last process, so this one stays in the login, though
// outside the count, until then.
void watch_session(const Node& node, const Session& session);

}  // namespace jobmeter::node
