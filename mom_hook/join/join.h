#pragma once

// What jobmeter-join does under any scheduler. It needs no library but the standard one.

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace jobmeter::node {

// Asks the service to count this process for the job, unless the process is counted already.
// A `deadline_factor` that is no number from 1 to 25 counts as 1.
void join_job(const std::string& socket, const std::string& job_id,
              std::string_view deadline_factor);

// Under pam_exec: becomes `jobmeter-node OPTIONS ssh-session USER SOURCE_HOST`, or returns 0.
int adopt_ssh_session(std::span<char* const> options);

// pam_exec lists PAM's own items after the variables that the user may have set, so unlike getenv
// this takes the last entry of that name.
std::optional<std::string> pam_item(char* const* environment, std::string_view name);

}  // namespace jobmeter::node
