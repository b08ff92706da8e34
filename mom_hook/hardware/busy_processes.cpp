#include "mom_hook/hardware/busy_processes.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>

#include "mom_hook/meters/reading.h"
#include "mom_hook/system/files.h"
#include "mom_hook/system/processes.h"
#include "parsers/text.h"

namespace jobmeter::node {
namespace {

// This opens no file, and so takes a tenth of the time that reading /proc/PID/stat does.
std::optional<std::int64_t> own_cpu_usec(pid_t pid) {
  clockid_t clock = 0;
  return clock_getcpuclockid(pid, &clock) == 0 ? clock_usec(clock) : std::nullopt;
}

// The kernel answers both from memory, so a hung file server cannot stall this.
bool identify(BusyProcess& busy) {
  std::error_code gone;
  const auto link = std::filesystem::read_symlink(fmt::format("/proc/{}/exe", busy.pid), gone);
  // The first thread's file, as the process's own adds up all its threads.
  const auto process =
      parse_process(read_file(fmt::format("/proc/{0}/task/{0}/stat", busy.pid)).value_or(""));
  if (gone || !process) return false;
  busy.start_ticks = process->id.start_ticks;
  busy.program = program_path(link);
  return true;
}

}  // namespace

std::int64_t uptime_ticks() { return uptime_usec() / (kMicro / sysconf(_SC_CLK_TCK)); }

std::vector<BusyProcess> read_busy_processes(const std::set<pid_t>& pids) {
  std::vector<BusyProcess> all;
  for (const pid_t pid : pids) {
    if (const auto usec = own_cpu_usec(pid)) all.push_back({.pid = pid, .cpu_usec = *usec});
  }
  std::ranges::sort(all, std::greater(), &BusyProcess::cpu_usec);
  all.resize(std::min(all.size(), kMostBusyProcesses));
  std::vector<BusyProcess> busy;
  for (BusyProcess& process : all) {
    if (identify(process)) busy.push_back(std::move(process));
  }
  return busy;
}

std::string program_path(std::string link) {
  constexpr std::string_view kDeleted = " (deleted)";  // As after it was built anew.
  constexpr std::size_t kKeptAtStart = 60;
  constexpr std::size_t kKeptAtEnd = 180;
  constexpr std::string_view kCut = "...";
  if (link.ends_with(kDeleted)) link.resize(link.size() - kDeleted.size());
  if (link.size() > kKeptAtStart + kCut.size() + kKeptAtEnd)
    link.replace(kKeptAtStart, link.size() - kKeptAtStart - kKeptAtEnd, kCut);
  return valid_utf8(link);
}

}  // namespace jobmeter::node
