#pragma once

// The cgroup hierarchies that count CPU time: v2, and v1's cpuacct.

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace jobmeter::node {

struct Hierarchy {
  int version = 2;
  std::filesystem::path mount_point;
  std::filesystem::path mounted_root = "/";  // In a container, only a subtree may be mounted.

  bool operator==(const Hierarchy&) const = default;
};

// From the text of /proc/PID/mountinfo; v2 comes first.
std::vector<Hierarchy> parse_hierarchies(std::string_view mountinfo);
const std::vector<Hierarchy>& mounted_hierarchies();

// The hierarchy that contains `parent` or, with no `parent`, the first that is mounted. Throws if
// there is none.
const Hierarchy& choose_hierarchy(const std::optional<std::filesystem::path>& parent);

// A process's cgroup as a directory, from the text of /proc/PID/cgroup.
std::optional<std::filesystem::path> parse_cgroup(const Hierarchy& hierarchy,
                                                  std::string_view proc_cgroup);
std::optional<std::filesystem::path> cgroup_of(const Hierarchy& hierarchy, pid_t pid);

// Whether `path` is `folder` or lies below it.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace jobmeter::node
