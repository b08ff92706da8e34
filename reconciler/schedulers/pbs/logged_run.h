#pragma once

// From one record's fields to a run.

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "parsers/pbs/fields.h"
#include "parsers/pbs/record.h"
#include "reconciler/model/run.h"

namespace jobmeter {

// A value that the run needs cannot be read.
class BadField : public std::runtime_error {
 public:
  BadField(std::string_view where, const std::string& cause)
      : std::runtime_error(cause), where_(where.data()) {}

  // Into the record's text.
  const char* where() const { return where_; }

 private:
  const char* where_;
};

// An E, or an R that has usage of its own. Torque's R is empty.
bool ends_a_run(const Record& record);

// A D, by a user, or an A, by the server.
inline bool is_deletion(const Record& record) { return record.type == "D" || record.type == "A"; }

// PBS has suspended or resumed the job, or has altered its time limit.
inline bool changes_time_left(const Record& record) {
  return record.type == "z" || record.type == "r" ||
         (record.type == "a" && record.text.find("Resource_List.walltime=") != record.text.npos);
}

// Fills a blank `run` with the one that the record ends or, for an S or a phase record, with the
// run as it stood then. False for an array's parent or a job that never started. Throws BadField.
bool read_run(const Record& record, const JobFields& fields, Run& run);

// As read_run(), but gives nothing where that returns false or the record would be rejected.
std::optional<Run> run_if_readable(const Record& record, const JobFields& fields);

// Whether a record that may have been cut off has its exit status, cput and walltime.
bool has_whole_usage(const Record& record, const JobFields& fields);

}  // namespace jobmeter
