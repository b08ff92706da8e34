#pragma once

#include <sys/un.h>

#include <string>
#include <string_view>

namespace jobmeter::node {

sockaddr_un socket_address(const std::string& path);

// Whether the service accepted the request. Returns within a second, whatever state it is in.
bool ask_service(const std::string& socket_path, std::string_view request);

// A yes also means that every task which the service has missed is noted on its run.
bool service_answers(const std::string& socket_path);

}  // namespace jobmeter::node
