#pragma once

// Reads the output of `sacct --json` as a stream, and keeps at most one job in memory.

#include <functional>
#include <optional>
#include <string>

#include "parsers/slurm/row_joiner.h"

namespace jobmeter {

inline constexpr std::size_t kDeepestJsonNesting = 64;

// What the JSON showed, apart from its jobs.
struct JsonSummary {
  bool is_slurms = false;  // It has `jobs` or `meta`.
  bool has_job_list = false;
  std::string error;  // The first that sacct reports in it.
  std::string flaw;   // Why it could not be read to its end.
  Position flaw_position;
  std::string unfinished_jobs_cluster;  // Of the job in which the flaw lies.
};

// Hands on the rows of each whole job. One document may follow another. A line that is not
// terminated may go on in the next, so that a long one need not be kept whole in memory.
JsonSummary read_json_export(const Line& first,
                             const std::function<std::optional<Line>()>& next_line,
                             const std::function<void(const ExportEntry&)>& on_entry);

}  // namespace jobmeter
