#pragma once

// What the accounting log and the node records say of the selftest's jobs.

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/analysis/selftest_verdict.h"

namespace jobmeter::selftest {

struct EvidencePaths {
  std::vector<std::string> logs;
  std::vector<std::string> records;
  std::optional<std::string> cluster;
  std::string scheduler;
  std::optional<std::string> export_file;  // In place of logs. It is read whole.
};

// Throws if a path cannot be read, so that no job is submitted in vain.
void require_readable(const EvidencePaths& paths);

// Reconciles the lines on these jobs into a scratch database; the site's own is left alone.
// Files that have not changed after `since` are not opened. A job whose end is not logged is absent
// from the result.
std::map<std::string, Accounted> gather_evidence(const EvidencePaths& paths,
                                                 const std::vector<std::string>& job_ids,
                                                 std::filesystem::file_time_type since);

}  // namespace jobmeter::selftest
