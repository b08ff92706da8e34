#pragma once

// What the rows of a job's steps say of its run, and of how far its TotalCPU can be believed.

#include <cstdint>
#include <optional>
#include <string_view>

#include "reconciler/schedulers/slurm/job_row.h"

namespace jobmeter {

// Why a run's CPU time is unknown.
struct CpuGap {
  const char* cause = nullptr;
  bool is_usual = false;  // Else Slurm is at fault, or its settings are.
};

class JobSteps {
 public:
  // `step` is what follows the job's id: batch, extern, interactive or a number.
  void add(std::string_view step, const SlurmRow& row);

  // Sets launched_steps, launch_failed and the peak memory, and mends or removes the CPU time.
  std::optional<CpuGap> apply_to(JobRow& job) const;

 private:
  std::optional<CpuGap> gap_in(const JobRow& job) const;

  std::optional<std::int64_t> srun_count_;  // Nothing without any step.
  std::int64_t peak_memory_bytes_ = 0;
  std::int64_t polled_cpu_ms_ = 0;  // Of the steps that log none.
  bool ran_a_task_ = false;
  bool script_has_no_exit_code_ = false;
  bool script_is_silent_ = false;  // It ran for a while, and has not reported what it used.
  bool srun_is_silent_ = false;
  bool srun_logs_zero_ = false;
};

}  // namespace jobmeter
