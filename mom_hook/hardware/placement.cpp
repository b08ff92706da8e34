#include "mom_hook/hardware/placement.h"

#include <fmt/format.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "mom_hook/meters/sysfs.h"
#include "mom_hook/system/processes.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node {
namespace {

// Bounds the time that one job can make a sample take.
constexpr std::size_t kMostThreadsSeen = 2048;
constexpr std::size_t kMostProcessesSeen = 16'384;
constexpr std::size_t kMostCgroupsSeen = 256;

// Under cgroup v1 a scheduler gives the job the same path in each controller's hierarchy.
std::filesystem::path in_hierarchy(const std::filesystem::path& cgroup, const char* controller) {
  std::filesystem::path result;
  for (const auto& part : cgroup) {
    const auto names = split(part.native(), ",", EmptyParts::kDrop);
    const bool is_mount = std::find(names.begin(), names.end(), "cpuacct") != names.end();
    result /= is_mount ? controller : part;
  }
  return result;
}

std::optional<std::string> read_first_of(const std::filesystem::path& directory,
                                         std::initializer_list<const char*> names,
                                         std::size_t limit = sysfs::kLargestFile) {
  for (const char* name : names) {
    if (auto text = sysfs::read_text(directory / name, limit)) return text;
  }
  return std::nullopt;
}

std::optional<std::int64_t> read_memory(const std::filesystem::path& cgroup, const char* v2_name,
                                        const char* v1_name) {
  const auto text = read_first_of(in_hierarchy(cgroup, "memory"), {v2_name, v1_name});
  return sysfs::parse_number(text.value_or(""));
}

// Every process touches many CPUs in passing, so those with under a tenth of the busiest one's time
// are left out.
CpuSet counted_cpus(const WatchedRun& run) {
  std::vector<std::int64_t> nanoseconds;
  for (const auto& cgroup : run.cgroups) {
    const std::string text = sysfs::read_text(cgroup / "cpuacct.usage_percpu").value_or("");
    const auto words = split_words(text);
    nanoseconds.resize(std::max(nanoseconds.size(), words.size()));
    for (std::size_t cpu = 0; cpu < words.size(); ++cpu) {
      nanoseconds[cpu] += sysfs::parse_number(words[cpu]).value_or(0);
    }
  }
  if (nanoseconds.empty()) return {};
  const std::int64_t least = *std::max_element(nanoseconds.begin(), nanoseconds.end()) / 10;
  CpuSet cpus;
  for (int cpu = 0; cpu < std::ssize(nanoseconds); ++cpu) {
    if (nanoseconds[cpu] > least) cpus.insert(cpu);
  }
  return cpus;
}

// The CPUs that any of some threads may run on.
class Affinity {
 public:
  void add(pid_t thread) {
    Mask own{};
    if (sched_getaffinity(thread, sizeof own, own.data()) != 0) return;
    CPU_OR_S(sizeof own, mask_.data(), mask_.data(), own.data());
  }

  CpuSet cpus() const {
    CpuSet cpus;
    const int count = CPU_COUNT_S(sizeof mask_, mask_.data());
    for (int cpu = 0; std::ssize(cpus) < count; ++cpu) {
      if (CPU_ISSET_S(cpu, sizeof mask_, mask_.data())) cpus.insert(cpus.end(), cpu);
    }
    return cpus;
  }

 private:
  using Mask = std::array<cpu_set_t, kMostCpus / CPU_SETSIZE>;
  Mask mask_{};
};

// `cgroups` and all below them.
std::vector<std::filesystem::path> with_descendants(std::vector<std::filesystem::path> cgroups) {
  for (std::size_t i = 0; i < cgroups.size() && cgroups.size() < kMostCgroupsSeen; ++i) {
    struct stat status {};
    const bool is_leaf = stat(cgroups[i].c_str(), &status) != 0 || status.st_nlink == 2;
    if (is_leaf) continue;
    for (const auto& entry : sysfs::list(cgroups[i], "")) {
      if (sysfs::present(entry / "cgroup.procs")) cgroups.push_back(entry);
    }
  }
  return cgroups;
}

std::set<pid_t> members(const std::vector<std::filesystem::path>& cgroups,
                        std::initializer_list<const char*> files, std::size_t most) {
  constexpr std::size_t kLongestLineBytes = 8;
  std::set<pid_t> ids;
  for (const auto& cgroup : cgroups) {
    if (ids.size() == most) break;
    // One line more, as the last that is read may be cut.
    const std::size_t limit = (most - ids.size() + 1) * kLongestLineBytes;
    const std::string text = read_first_of(cgroup, files, limit).value_or("");
    for (const std::string_view word : split_words(text)) {
      const auto id = static_cast<pid_t>(sysfs::parse_number(word).value_or(0));
      if (id > 0 && ids.size() < most) ids.insert(id);
    }
  }
  return ids;
}

struct ThreadState {
  bool running = false;
  int cpu = 0;
  std::int64_t resident_bytes = 0;  // Of its whole process.
};

std::optional<ThreadState> read_thread(const HardwareConfig& config, pid_t thread) {
  // The fields, as proc(5) numbers them, after a name that may hold anything.
  constexpr std::size_t kState = 3;
  constexpr std::size_t kResidentPages = 24;
  constexpr std::size_t kCpu = 39;
  const auto file = fmt::format("{0}/{1}/task/{1}/stat", config.proc_root.native(), thread);
  const std::string text = sysfs::read_text(file, 1).value_or("");
  const auto fields = split_words(std::string_view(text).substr(text.rfind(')') + 1));
  if (fields.size() <= kCpu - kState) return std::nullopt;
  const auto number = [&](std::size_t field) {
    return sysfs::parse_number(fields[field - kState]).value_or(0);
  };
  return ThreadState{.running = fields[0] == "R",
                     .cpu = static_cast<int>(number(kCpu)),
                     .resident_bytes = number(kResidentPages) * sysconf(_SC_PAGESIZE)};
}

// The kernel keeps this for every process, with no controller.
std::optional<std::int64_t> read_process_peak(const HardwareConfig& config, pid_t process) {
  constexpr std::string_view kField = "\nVmHWM:";
  const auto file = fmt::format("{}/{}/status", config.proc_root.native(), process);
  const std::string text = sysfs::read_text(file, 1).value_or("");
  const std::size_t field = text.find(kField);
  if (field == std::string::npos) return std::nullopt;
  const std::string_view rest = std::string_view(text).substr(field + kField.size());
  const auto kibibytes = sysfs::parse_number(rest.substr(0, rest.find("kB")));
  if (!kibibytes) return std::nullopt;
  return *kibibytes * 1024;
}

// A scheduler's helpers may share the job's cgroup, but not its binding. The owner of /proc/TID is
// tried first: that takes 1 us, and reading the thread's status 11 us.
bool is_owners(const WatchedRun& run, pid_t thread) {
  struct stat folder {};
  return !run.uid ||
         (stat(fmt::format("/proc/{}", thread).c_str(), &folder) == 0 &&
          folder.st_uid == run.uid) ||
         real_uid_of(thread) == run.uid;
}

}  // namespace

CpuSet affinity_of(pid_t pid) {
  Affinity affinity;
  affinity.add(pid);
  return affinity.cpus();
}

Placement read_cgroup_placement(const WatchedRun& run) {
  Placement placement{.inherited = run.task_cpus, .counted = counted_cpus(run), .gpus = run.gpus};
  if (run.pid > 0) placement.inherited.merge(affinity_of(run.pid));
  for (const auto& cgroup : run.cgroups) {
    const auto cpus =
        read_first_of(in_hierarchy(cgroup, "cpuset"),
                      {"cpuset.cpus.effective", "cpuset.effective_cpus", "cpuset.cpus"});
    // Until the scheduler has confined it, a cgroup shows all the CPUs of the one above.
    const auto own = sysfs::read_text(in_hierarchy(cgroup, "cpuset") / "cpuset.cpus");
    if (!own || !parse_cpu_list(*own).empty()) {
      placement.allowed.merge(parse_cpu_list(cpus.value_or("")));
    }
    placement.peak_bytes = std::max(
        placement.peak_bytes, read_memory(cgroup, "memory.peak", "memory.max_usage_in_bytes"));
  }
  return placement;
}

Placement read_full_placement(const HardwareConfig& config, const WatchedRun& run) {
  Placement placement = read_cgroup_placement(run);
  placement.busy.listed_ticks = uptime_ticks();
  const auto cgroups = with_descendants(run.cgroups);
  placement.processes = members(cgroups, {"cgroup.procs"}, kMostProcessesSeen);
  placement.busy.processes = read_busy_processes(placement.processes);
  Affinity affinity;
  for (const pid_t thread : members(cgroups, {"cgroup.threads", "tasks"}, kMostThreadsSeen)) {
    const auto state = read_thread(config, thread);
    if (!state) continue;
    const bool is_own = is_owners(run, thread);
    if (is_own) affinity.add(thread);
    if (state->running) placement.running.insert(state->cpu);
    if (!placement.processes.contains(thread)) continue;
    placement.bytes_now = placement.bytes_now.value_or(0) + state->resident_bytes;
    if (is_own && !placement.peak_bytes) {
      placement.process_peak_bytes =
          std::max(placement.process_peak_bytes, read_process_peak(config, thread));
    }
  }
  placement.allowed.merge(affinity.cpus());
  // The kernel's count is the better one where it has the whole run: shared pages are in it once.
  if (run.cgroups.size() == 1) {
    const auto counted = read_memory(run.cgroups[0], "memory.current", "memory.usage_in_bytes");
    if (counted) placement.bytes_now = counted;
  }
  return placement;
}

}  // namespace jobmeter::node
