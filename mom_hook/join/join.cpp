#include "mom_hook/join/join.h"

#include <climits>
#include <cstdlib>
#include <vector>

#include "mom_hook/protocol/client.h"
#include "mom_hook/protocol/protocol.h"
#include "mom_hook/system/descriptor.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node {

void join_job(const std::string& socket, const std::string& job_id,
              std::string_view deadline_factor) {
  const bool counted_already =
      read_file("/proc/self/cgroup").value_or("").find(kJobCgroupPrefix) != std::string::npos;
  std::int64_t factor = to_integer(deadline_factor).value_or(1);
  if (factor < 1 || factor > kHighestDeadlineFactor) factor = 1;
  if (!counted_already)
    ask_service(socket, std::string(kJoinRequest) + job_id, static_cast<int>(factor));
}

int adopt_ssh_session(std::span<char* const> options) {
  const bool opening = pam_item(environ, "PAM_TYPE") == "open_session";
  std::optional<std::string> user = pam_item(environ, "PAM_USER");
  std::string source = pam_item(environ, "PAM_RHOST").value_or("");
  clearenv();
  std::array<char, PATH_MAX> self{};
  if (!opening || !user || readlink("/proc/self/exe", self.data(), self.size() - 1) < 0) return 0;

  std::string program = self.data();
  program.replace(program.rfind('/') + 1, std::string::npos, "jobmeter-node");
  std::string command = "ssh-session";
  std::vector<char*> arguments = {program.data()};
  arguments.insert(arguments.end(), options.begin(), options.end());
  arguments.insert(arguments.end(), {command.data(), user->data(), source.data(), nullptr});
  std::array<char*, 1> no_environment = {nullptr};
  execve(program.c_str(), arguments.data(), no_environment.data());
  return 0;
}

std::optional<std::string> pam_item(char* const* environment, std::string_view name) {
  const std::string prefix = std::string(name) + '=';
  std::optional<std::string> value;
  for (; *environment != nullptr; ++environment) {
    const std::string_view entry = *environment;
    if (entry.starts_with(prefix)) value = entry.substr(prefix.size());
  }
  return value;
}

}  // namespace jobmeter::node
