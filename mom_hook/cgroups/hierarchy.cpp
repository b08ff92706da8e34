#include "mom_hook/cgroups/hierarchy.h"

#include <fmt/format.h>

#include <algorithm>

#include "mom_hook/system/files.h"
#include "parsers/text.h"

namespace jobmeter::node {
namespace {

namespace fs = std::filesystem;

bool lists_cpuacct(std::string_view comma_separated) {
  return std::ranges::count(split(comma_separated, ","), "cpuacct") > 0;
}

}  // namespace

std::vector<Hierarchy> parse_hierarchies(std::string_view mountinfo) {
  std::vector<Hierarchy> found;
  for (const std::string_view line : split_lines(mountinfo)) {
    const std::size_t dash = line.find(" - cgroup");
    if (dash == std::string_view::npos) continue;
    const auto mount = split(line.substr(0, dash), " ");    // id, parent, device, root, mount point
    const auto source = split(line.substr(dash + 3), " ");  // type, source, options
    if (mount.size() < 5 || source.size() < 3) continue;
    if (source[0] == "cgroup2") {
      found.push_back({2, mount[4], mount[3]});
    } else if (lists_cpuacct(source[2])) {
      found.push_back({1, mount[4], mount[3]});
    }
  }
  std::ranges::stable_sort(found, std::greater(), &Hierarchy::version);
  return found;
}

const std::vector<Hierarchy>& mounted_hierarchies() {
  static const auto all = parse_hierarchies(read_file("/proc/self/mountinfo").value_or(""));
  return all;
}

const Hierarchy& choose_hierarchy(const std::optional<fs::path>& parent) {
  // On v1, systemd makes `cpuacct` a link to `cpu,cpuacct`.
  const fs::path real_parent = parent ? fs::weakly_canonical(*parent) : fs::path();
  for (const Hierarchy& hierarchy : mounted_hierarchies()) {
    if (!parent || is_within(real_parent, hierarchy.mount_point)) return hierarchy;
  }
  throw std::runtime_error(
      parent ? fmt::format("cgroup_parent {} is in neither cgroup v2 nor cpuacct", parent->string())
             : "neither cgroup v2 nor cpuacct is mounted");
}

std::optional<fs::path> parse_cgroup(const Hierarchy& hierarchy, std::string_view proc_cgroup) {
  for (const std::string_view line : split_lines(proc_cgroup)) {
    const auto fields = split(line, ":");  // number, controllers, path (which may hold colons)
    if (fields.size() < 3) continue;
    if (hierarchy.version == 2 ? fields[0] != "0" : !lists_cpuacct(fields[1])) continue;
    const fs::path path = line.substr(fields[0].size() + fields[1].size() + 2);
    const fs::path below = path.lexically_relative(hierarchy.mounted_root);
    if (below.empty() || *below.begin() == "..") return std::nullopt;
    return below == "." ? hierarchy.mount_point : hierarchy.mount_point / below;
  }
  return std::nullopt;
}

std::optional<fs::path> cgroup_of(const Hierarchy& hierarchy, pid_t pid) {
  return parse_cgroup(hierarchy, read_file(fmt::format("/proc/{}/cgroup", pid)).value_or(""));
}

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

}  // namespace jobmeter::node
