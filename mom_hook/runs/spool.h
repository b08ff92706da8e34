#pragma once

// The node's own records: a file for each UTC day.

#include <chrono>

#include "mom_hook/config/config.h"

namespace jobmeter::node {

struct DayFile {
  std::filesystem::path path;
  std::chrono::sys_days day;
  std::uintmax_t bytes = 0;
};

std::string day_file_name(std::int64_t epoch_ms);

// Oldest first. Other files in the folder are not ours.
std::vector<DayFile> day_files(const std::filesystem::path& folder);

// Appends a node record to today's file. Throws unless it is on disk.
void spool(const Config& config, const std::string& record_line);

// Deletes the oldest days, though never the newest, until the rest fit in `spool_limit_mb`.
void cap_spool(const Config& config);

}  // namespace jobmeter::node
