#include "reconciler/schedulers/slurm/steps.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "parsers/slurm/values.h"

namespace jobmeter {
namespace {

// What the gatherer last saw, in TRESUsageInTot.
std::optional<std::int64_t> polled_cpu_ms_of(const SlurmRow& row) {
  for (const auto& [name, value] :
       parse_tres(row[Field::kTresUsage]).value_or(std::vector<Resource>())) {
    if (name == "cpu") return parse_slurm_duration_ms(value);
  }
  return std::nullopt;
}

// Within a second, a step may fail to launch or use less than the millisecond that sacct shows.
bool lasted(const SlurmRow& row) { return elapsed_s_of(row).value_or(INT64_MAX) > 1; }

}  // namespace

void JobSteps::add(std::string_view step, const SlurmRow& row) {
  const bool is_sruns = step != "batch" && step != "extern" && step != "interactive";
  srun_count_ = srun_count_.value_or(0) + (is_sruns ? 1 : 0);
  if (const auto peak = parse_slurm_size(row[Field::kMaxRss]))
    peak_memory_bytes_ = std::max(peak_memory_bytes_, peak->bytes);
  const bool lacks_exit_code = row.has(Field::kExitCode) && row[Field::kExitCode].empty();
  const bool has_reported = !lacks_exit_code && row[Field::kState] != "RUNNING";
  if (step == "batch" && lacks_exit_code) script_has_no_exit_code_ = true;
  if (step != "extern" && !lacks_exit_code) ran_a_task_ = true;  // .extern runs nothing itself.
  if (cpu_ms_of(row) != 0) return;
  if (const auto polled_ms = has_reported ? polled_cpu_ms_of(row) : std::nullopt) {
    polled_cpu_ms_ = std::min(polled_cpu_ms_ + *polled_ms, kDurationCeilingS);
  } else if (step != "extern" && !has_reported && lasted(row)) {
    (is_sruns ? srun_is_silent_ : script_is_silent_) = true;
  } else if (is_sruns && has_reported && lasted(row)) {
    srun_logs_zero_ = true;
  }
}

std::optional<CpuGap> JobSteps::gap_in(const JobRow& job) const {
  const bool logs_none = *job.cpu_ms + polled_cpu_ms_ == 0;
  if (logs_none && !srun_count_) {
    return CpuGap{
        "a job has no steps, as with sacct -X or after PurgeStepAfter, and TotalCPU is summed from "
        "those",
        true};
  }
  if (srun_is_silent_ || (script_is_silent_ && !job.run.launch_failed))
    return CpuGap{"a step never reported what it used, as when its node fails", true};
  // No task can run in less than a millisecond.
  if (logs_none && ran_a_task_) return CpuGap{"Slurm gathered none; see its JobAcctGatherType"};
  if (srun_logs_zero_) {
    return CpuGap{
        "an srun step logs exactly 0, as in early releases of Slurm 25.05 and 25.11. An export "
        "with the field TRESUsageInTot may have its figure"};
  }
  return std::nullopt;
}

std::optional<CpuGap> JobSteps::apply_to(JobRow& job) const {
  Run& run = job.run;
  run.launched_steps = srun_count_;
  if (peak_memory_bytes_ > 0) run.logged_memory_bytes = peak_memory_bytes_;
  const bool has_ended = job.stage == JobRow::Stage::kEnded;
  // A script has no exit code either if it ran, and its node was never heard from again.
  const bool script_ran = srun_count_ > 0 || run.outcome == Outcome::kNodeFailure ||
                          run.outcome == Outcome::kTimeout || run.outcome == Outcome::kCompleted;
  if (has_ended && script_has_no_exit_code_ && !script_ran) run.launch_failed = true;
  if (!job.cpu_ms) return std::nullopt;
  const auto gap = has_ended ? gap_in(job) : std::nullopt;
  if (gap) {
    run.logged_cput_s.reset();
    run.used.clear();
  } else if (polled_cpu_ms_ > 0) {
    run.logged_cput_s = nearest_second(*job.cpu_ms + polled_cpu_ms_);
    auto used = nlohmann::json::parse(run.used);
    used[std::string(name_of(Field::kTresUsage))] = format_slurm_duration(polled_cpu_ms_ / 1000);
    run.used = used.dump();
  }
  // The steps of a resized job belong to the row in which they began.
  return run.submit_time > run.start_time && !srun_count_ ? std::nullopt : gap;
}

}  // namespace jobmeter
