#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <array>
#include <ctime>

#include "common/run_program.h"
#include "mom_hook/setup/finding.h"
#include "mom_hook/system/files.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node::setup {
namespace {

// NFS, Lustre, GPFS, BeeGFS, Ceph and CIFS.
constexpr std::array<std::int64_t, 6> kNetworkFilesystems = {
    NFS_SUPER_MAGIC, 0x0BD00BD0, 0x47504653, 0x19830326, 0x00C36400, 0xFF534D42};
constexpr std::uint64_t kLittleSpaceBytes = 16 << 20;
constexpr std::int64_t kTolerableSkewS = 30;

// Prints the time that the file server gives a new file. `timeout` returns even if that hangs.
constexpr const char* kWriteProbe = R"sh(
[ -d "$1/$2" ] && set -- "$1/$2"
probe=$(mktemp "$1/.doctor.XXXXXX") && stat -c %Y "$probe" && rm "$probe")sh";

Finding check_local_folder(const Config& config, const char* key, const fs::path& folder) {
  fs::path existing = folder;  // The hooks make what is missing.
  while (!fs::exists(existing)) existing = existing.parent_path();
  const std::string named = fmt::format("{} {}", key, folder.string());
  const std::string move_it = fmt::format("set {} to a folder on a local disk", key);
  struct statfs disk {};
  if (!fs::is_directory(existing)) return {Severity::kProblem, named + " is not a folder", move_it};
  if (access(existing.c_str(), W_OK) != 0 || statfs(existing.c_str(), &disk) != 0) {
    return {Severity::kProblem, errno_error("cannot write in", named).what(), move_it};
  }
  if (disk.f_blocks > 0 && disk.f_bavail * disk.f_bsize < kLittleSpaceBytes) {
    return {Severity::kProblem, named + " has under 16 MB free", "free some space"};
  }
  if (std::ranges::count(kNetworkFilesystems, disk.f_type) > 0) {
    return {Severity::kWarning, named + " is on the network, where hooks may time out",
            move_it + " or tmpfs, and use shared_dir"};
  }
  if ((disk.f_type == TMPFS_MAGIC || disk.f_type == RAMFS_MAGIC) && !config.shared_dir) {
    return {Severity::kWarning, named + " is in memory, and lost at a reboot", "set shared_dir"};
  }
  return {Severity::kOk, named};
}

}  // namespace

Findings check_local_folders(const Target& target) {
  const Config& config = target.config;
  Findings findings = {check_local_folder(config, "state_dir", config.state_dir),
                       check_local_folder(config, "records_dir", config.records_dir)};
  const fs::file_status state = fs::status(config.state_dir);
  if (fs::is_directory(state) && state.permissions() != fs::perms::owner_all) {
    findings.push_back({Severity::kProblem, "others than root can enter state_dir",
                        "chmod 700 " + config.state_dir.string()});
  }
  return findings;
}

Findings check_shared_folder(const Target& target) {
  const std::optional<fs::path>& folder = target.config.shared_dir;
  if (!folder) return {{Severity::kOk, "none is set; collect records_dir with rsync"}};
  const ProgramResult probe = run_program(
      {"timeout", "-s", "KILL", "5", "sh", "-c", kWriteProbe, "sh", *folder, target.config.host});
  const auto written_s = to_integer(probe.output);
  if (probe.status != 0 || !written_s) {
    return {{Severity::kProblem,
             fmt::format("cannot write in {}: {}", folder->string(),
                         probe.output.empty() ? "no answer in 5 s" : trimmed(probe.output)),
             "mount it; if it squashes root, let the anonymous user write there"}};
  }
  if (const std::int64_t skew_s = std::abs(*written_s - std::time(nullptr));
      skew_s > kTolerableSkewS) {
    return {{Severity::kWarning, fmt::format("its server's clock is {} s off this node's", skew_s),
             "run chrony or ntpd on both"}};
  }
  return {{Severity::kOk, folder->string()}};
}

}  // namespace jobmeter::node::setup
