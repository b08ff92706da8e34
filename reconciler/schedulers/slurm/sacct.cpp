#include "reconciler/schedulers/slurm/sacct.h"

#include <fmt/format.h>

#include <random>
#include <stdexcept>
#include <vector>

#include "common/run_program.h"
#include "reconciler/schedulers/slurm/export_check.h"

namespace jobmeter {
namespace {

// No user can know it in advance, so no name can pose as a field or a row.
std::string fresh_delimiter() {
  std::random_device random;
  return fmt::format("|{:08x}{:08x}|", random(), random());
}

std::string sacct_time(std::int64_t time) {
  return Calendar("UTC").date_time(time).replace(10, 1, "T");
}

}  // namespace

void run_sacct(Period period, const std::string& cluster, const std::string& path) {
  constexpr unsigned kTimeoutS = 900;
  // Without --state it gives the jobs that are running too.
  std::vector<std::string> command = {
      "sh",
      "-c",
      R"(TZ=UTC SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0 exec sacct "$@" >"$0")",
      path,
      "--allusers",
      "--duplicates",
      "--parsable2",
      "--noconvert",
      "--delimiter=" + fresh_delimiter(),
      "--starttime=" + sacct_time(period.begin),
      "--endtime=" + sacct_time(period.end),
      fmt::format("--format={}", kSacctFields)};
  if (!cluster.empty()) command.push_back("--clusters=" + cluster);
  ProgramResult result = run_program(command, {.timeout_s = kTimeoutS});
  if (result.status == 0 && result.output.find("error:") == std::string::npos) return;
  result.output.erase(result.output.find_last_not_of('\n') + 1);
  throw std::runtime_error(fmt::format("it ended with status {}: {}", result.status,
                                       result.output.substr(result.output.rfind('\n') + 1)));
}

}  // namespace jobmeter
