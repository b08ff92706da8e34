#include "mom_hook/runs/pins.h"

#include "mom_hook/protocol/protocol.h"
#include "mom_hook/system/descriptor.h"
#include "mom_hook/system/log.h"

namespace jobmeter::node {
namespace {

namespace fs = std::filesystem;

std::string pin_name(const std::string& run_key) { return std::string(kPinPrefix) + run_key; }

}  // namespace

void pin(const fs::path& cgroup, const std::string& run_key) {
  // The end of another job may remove an empty folder on the way, just after it was found there.
  std::error_code error;
  for (int tries = 0; tries < 3; ++tries) {
    fs::create_directories(cgroup / pin_name(run_key), error);
    if (!error) return;
  }
  throw std::system_error(error, "cannot pin " + cgroup.string());
}

bool unpin(const Scheduler& scheduler, const fs::path& cgroup, const std::string& run_key) {
  if (rmdir((cgroup / pin_name(run_key)).c_str()) != 0 && errno != ENOENT) return false;
  return attempt([&] { scheduler.remove_unpinned(cgroup); });
}

std::set<std::string> find_pinned(const std::string& run_key) {
  std::set<std::string> pinned;
  for (const Hierarchy& hierarchy : mounted_hierarchies()) {
    for (const fs::path& found : find_cgroups(hierarchy.mount_point, pin_name(run_key))) {
      pinned.insert(found.parent_path());
    }
  }
  return pinned;
}

}  // namespace jobmeter::node
