#pragma once

#include <stdexcept>
#include <string>

#include "reconciler/schedulers/pbs/logged_run.h"

namespace jobmeter {

// The run that an E record of job 1.oak gives, if it has these fields after `user`.
inline Run run_with(const std::string& fields) {
  const std::string line = "01/01/1970 00:00:00;E;1.oak;user=wren " + fields;
  const Record record = parse_record(line).value();
  Run run;
  if (!read_run(record, parse_job_fields(record.text), run))
    throw std::invalid_argument("no run in " + line);
  return run;
}

inline Run run_on(const std::string& hosts, std::int64_t start, std::int64_t walltime_s,
                  std::int64_t cput_s, int exit_status = 0) {
  using std::to_string;
  return run_with("start=" + to_string(start) + " exec_host=" + hosts + " end=" +
                  to_string(start + walltime_s) + " Exit_status=" + to_string(exit_status) +
                  " resources_used.cput=" + to_string(cput_s) +
                  " resources_used.walltime=" + to_string(walltime_s));
}

}  // namespace jobmeter
