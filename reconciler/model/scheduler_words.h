#pragma once

#include <string_view>

namespace jobmeter {

// What a job's owner is told, in the terms of their own scheduler.
struct SchedulerWords {
  std::string_view cput = "cput";  // Its name for CPU time.
  std::string_view queue = "queue";
  std::string_view what_it_counts;   // "The scheduler counts only the processes that ..."
  std::string_view use_launcher;     // How to start remote processes so that it counts them.
  std::string_view stay_in_view;     // The same for processes on one node.
  std::string_view name_job_in_ssh;  // How an ssh login can say which job it is of.
  std::string_view why_no_end;       // Why its log may lack a run's end.
  std::string_view why_no_cput;      // Why it may lack the CPU time.
  std::string_view logged_energy;    // What its own energy figure is.
};

}  // namespace jobmeter
