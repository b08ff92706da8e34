// jobmeter-join stands in the way of every job and every login, so it is small and self-contained.
//
//   jobmeter-join PROGRAM [ARGUMENT...]    as Torque's $job_starter, running as the user
//   jobmeter-join --task SOCKET JOB_ID     from a script that a task waits for, as the user
//                 [DEADLINE_FACTOR]
//   jobmeter-join --pam [--config FILE]    from pam_exec, as root in the user's environment

#include <cstdio>

#include "mom_hook/join/join.h"
#include "mom_hook/schedulers/torque/starter.h"

int main(int argc, char** argv) {
  const std::span<char*> arguments(argv, argc);
  if (argc < 2) {
    std::fputs(
        "usage: jobmeter-join PROGRAM [ARGUMENT...] | --task SOCKET JOB_ID | --pam [--config "
        "FILE]\n",
        stderr);
    return 2;
  }
  if (std::string_view(argv[1]) == "--pam") {
    return jobmeter::node::adopt_ssh_session(arguments.subspan(2));
  }
  if (std::string_view(argv[1]) == "--task" && argc >= 4) {
    jobmeter::node::join_job(argv[2], argv[3], argc > 4 ? argv[4] : "");
    return 0;
  }
  return jobmeter::node::run_torque_starter(arguments);
}
