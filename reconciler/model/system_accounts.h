#pragma once

// This system's users and groups. Several threads may ask at once.

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace jobmeter {

std::optional<std::string> name_of_user(uid_t uid);
std::optional<std::string> name_of_group(gid_t gid);
std::optional<gid_t> id_of_group(const std::string& name);
std::vector<std::string> members_of_group(const std::string& name);  // Those that it lists.

// The primary one first, which is empty if it has no name. None if there is no such user.
std::vector<std::string> groups_of_user(const std::string& user);
std::string primary_group_of(const std::string& user);  // Empty if it is not known.

}  // namespace jobmeter
