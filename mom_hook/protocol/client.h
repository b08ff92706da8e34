#pragma once

#include <sys/un.h>

#include <string>
#include <string_view>

namespace jobmeter::node {

sockaddr_un socket_address(const std::string& path);

// Whether the service accepted the request. Waits `deadline_factor` times 0.85 s at most.
bool ask_service(const std::string& socket_path, std::string_view request, int deadline_factor);

// Before the service answers root, it adds a gap to each run that has lost a task.
bool service_answers(const std::string& socket_path, int deadline_factor);

}  // namespace jobmeter::node
