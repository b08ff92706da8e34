#pragma once

// What can happen to a job, in no scheduler's words. All of it runs under run_hook().

#include "mom_hook/hooks/guard.h"

namespace jobmeter::node {

using Arguments = std::vector<std::string>;

// Throws unless there are `count` arguments or more, with a job id at `job_id_index`.
void require_arguments(const Arguments& args, std::size_t count, std::size_t job_id_index);

// A run with the routes that are in place now, for the caller to complete and start.
Run new_run(const Node& node, const std::string& job_id, const std::string& user);

void on_job_start(const Node& node, const Hook& hook, const Run& run);
void on_job_end(const Node& node, const std::string& job_id);

// Process `pid`, at or below a child of the daemon, waits for the hook and then becomes a task.
void on_task_launch(const Node& node, const Hook& hook, const Run& run, pid_t pid);

// A user asks that process `pid` and its Unix session count for the run. The process may be another
// user's.
void on_attach(const Node& node, Hook& hook, const Run& run, pid_t pid);

// From jobmeter-join under pam_exec: USER [SOURCE_HOST].
void on_ssh_session(const Node& node, Hook& hook, const Arguments& args);

// `pid` or its ancestor that the daemon forked. Never the daemon itself.
std::optional<Process> daemons_child_above(const Node& node, pid_t pid);

}  // namespace jobmeter::node
