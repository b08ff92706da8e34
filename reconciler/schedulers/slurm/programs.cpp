#include "reconciler/schedulers/slurm/programs.h"

#include <fmt/format.h>
#include <glob.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "common/messages.h"
#include "common/run_program.h"
#include "parsers/slurm/values.h"
#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/model/calendar.h"

namespace jobmeter {
namespace {

// A timer's PATH has only the system's own folders. Of several versions side by side, none is
// taken: the wrong one may not speak slurmdbd's protocol.
std::string usual_slurm_folder() {
  for (const char* pattern : {"/opt/slurm/bin", "/opt/slurm/current/bin", "/opt/slurm/default/bin",
                              "/opt/slurm/latest/bin", "/cm/shared/apps/slurm/current/bin",
                              "/usr/local/slurm/bin", "/opt/slurm/*/bin", "/opt/slurm-*/bin"}) {
    glob_t found{};
    glob(fmt::format("{}/sacct", pattern).c_str(), 0, nullptr, &found);
    const std::filesystem::path program = found.gl_pathc == 1 ? found.gl_pathv[0] : "";
    globfree(&found);
    if (!program.empty()) return program.parent_path();
  }
  return "";
}

}  // namespace

std::optional<std::int64_t> listed_time(std::string_view text) {
  const auto time = parse_slurm_time(text);
  return time && time->seconds > 0 ? std::optional(std::min(time->seconds, kLatestTime))
                                   : std::nullopt;
}

std::string slurm_time(std::int64_t time) {
  return Calendar("UTC").date_time(time).replace(10, 1, "T");
}

SlurmPrograms::SlurmPrograms(std::string folder)
    : folder_(!folder.empty() || can_run("sacct") ? std::move(folder) : usual_slurm_folder()) {}

std::string SlurmPrograms::run(std::vector<std::string> argv,
                               const std::function<void(std::string_view)>& on_output) const {
  constexpr unsigned kTimeoutMinutes = 15;
  constexpr int kNotFoundStatus = 127;
  argv[0] = std::filesystem::path(folder_) / argv[0];
  ProgramResult result = run_program(
      argv, {.timeout_s = kTimeoutMinutes * 60,
             .environment = {"TZ=UTC", "SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0",
                             "SLURM_CLUSTERS", "SINFO_PARTITION", "SQUEUE_ACCOUNT", "SQUEUE_ARRAY",
                             "SQUEUE_NAMES", "SQUEUE_PARTITION", "SQUEUE_QOS", "SQUEUE_USERS"},
             .on_output = on_output});
  if (result.status == 0) return std::move(result.output);
  if (result.status == 128 + SIGALRM)
    throw std::runtime_error(fmt::format("it gave no answer in {} minutes", kTimeoutMinutes));
  result.output.erase(result.output.find_last_not_of('\n') + 1);
  const std::string cause = result.output.substr(result.output.rfind('\n') + 1);
  throw std::runtime_error(
      result.status == kNotFoundStatus
          ? fmt::format("it could not be started ({}); name the folder of Slurm's programs in the "
                        "config key sacct-folder",
                        cause)
          : fmt::format("it ended with status {}: {}", result.status, cause));
}

std::string SlurmPrograms::output_of(std::vector<std::string> argv) const {
  std::string printed;
  run(std::move(argv), [&](std::string_view bytes) { printed += bytes; });
  return printed;
}

void SlurmPrograms::for_each_row(const std::vector<std::string>& argv, std::size_t columns,
                                 const std::function<void(const TableRow&)>& visit) const try {
  constexpr std::size_t kShownBytes = 80;
  bool has_header = false;
  std::string rest;
  const std::string complaints = run(argv, [&](std::string_view bytes) {
    rest += bytes;
    const std::size_t whole = rest.rfind('\n') + 1;
    for (const std::string_view line : split_lines(std::string_view(rest).substr(0, whole))) {
      const TableRow row = split(line, "|");
      if (row.size() == columns) {
        if (std::exchange(has_header, true)) visit(row);
      } else if (has_header && !line.empty()) {
        warn(fmt::format("{}: passed over '{}', as a name has a '|' or a line break in it", argv[0],
                         line.substr(0, kShownBytes)));
      }
    }
    rest.erase(0, whole);
  });
  if (!rest.empty()) throw std::runtime_error("its answer was cut short");
  if (!has_header) {
    throw std::runtime_error(complaints.empty() ? "it printed no table, not even its header"
                                                : complaints.substr(0, complaints.find('\n')));
  }
} catch (const std::runtime_error& error) {
  throw std::runtime_error(fmt::format("{}: {}", argv[0], error.what()));
}

}  // namespace jobmeter
