#pragma once

// From a job's own row, as opposed to a step's, to a run.

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "parsers/slurm/row.h"
#include "reconciler/model/calendar.h"
#include "reconciler/model/run.h"

namespace jobmeter {

// A value that the run needs cannot be read.
class BadRow : public std::runtime_error {
 public:
  BadRow(std::string_view where, const std::string& cause)
      : std::runtime_error(cause), where_(where.data()) {}

  const char* where() const { return where_; }  // Into the row's text, or null.

 private:
  const char* where_;
};

struct JobRow {
  // These numbers are stored.
  enum class Stage : std::uint8_t {
    kRunning,
    kResizing,
    kEnded,
    kCutWhileRunning,  // By `sacct --truncate`, which gives it the end of its window.
  };

  bool is_running() const { return stage == Stage::kRunning || stage == Stage::kCutWhileRunning; }

  Run run;  // Before its digest and derive_usage(). A running job's end is its start.
  Stage stage = Stage::kEnded;
  std::optional<std::int64_t> cpu_ms;  // As logged. Only its steps can tell whether it is true.
};

// JobID, else JobIDRaw.
inline std::string_view id_of(const SlurmRow& row) {
  return row[row.has(Field::kJobId) ? Field::kJobId : Field::kJobIdRaw];
}

// Nothing for a job that was given no nodes. Local times are in `calendar`'s zone. Throws BadRow.
std::optional<JobRow> read_job_row(const SlurmRow& row, const Calendar& calendar);

// For a row that was rejected: its End, or else its Start. Nothing if it has not ended.
std::optional<std::int64_t> rough_end_time(const SlurmRow& row, const Calendar& calendar);

// TotalCPU, or else the sum of its parts, of a job's or a step's row. Throws BadRow.
std::optional<std::int64_t> cpu_ms_of(const SlurmRow& row);

// ElapsedRaw or Elapsed. Throws BadRow.
std::optional<std::int64_t> elapsed_s_of(const SlurmRow& row);

inline std::int64_t nearest_second(std::int64_t milliseconds) {
  return (milliseconds + 500) / 1000;
}

// Sets ended_by and `finished`.
void follow_outcome(Run& run);

// The names of the columns that an export must have to be billed, and this one lacks.
std::vector<std::string_view> missing_columns(const Layout& layout);

}  // namespace jobmeter
