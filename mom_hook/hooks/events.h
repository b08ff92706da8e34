#pragma once

// Turns what each caller says into steps in a run's life. All run under run_hook().

#include "mom_hook/hooks/guard.h"

namespace jobmeter::node {

using Arguments = std::vector<std::string>;

// MOM's scripts. Their arguments begin JOB_ID USER.
void on_prologue(const Node& node, Hook& hook, const Arguments& args);
void on_parallel_prologue(const Node& node, Hook& hook, const Arguments& args);
void on_epilogue(const Node& node, Hook& hook, const Arguments& args);

// From pbs_hook.py: EVENT JOB_ID USER RUN_COUNT PID first|other.
void on_pbs_event(const Node& node, Hook& hook, const Arguments& args);

// From jobmeter-join under pam_exec: USER.
void on_ssh_session(const Node& node, Hook& hook, const Arguments& args);

}  // namespace jobmeter::node
